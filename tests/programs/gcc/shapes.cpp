#include <memory>

struct Circle {
    explicit Circle(double radius);
};

template <class Shape> auto make_unit() { return std::make_unique<Shape>("one"); }

int main() { return make_unit<Circle>() != nullptr; }
