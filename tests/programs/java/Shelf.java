package shop;

class Shelf {
    int size() { return items.size(); }
}
