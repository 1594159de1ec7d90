package shop;

public class Stock {
    static int count(String text) {
        return Integer.parseInt(text);
    }

    static int load(String text) {
        try (AutoCloseable file = () -> { throw new IllegalStateException("not flushed"); }) {
            return count(text);
        } catch (Exception error) {
            throw new RuntimeException("cannot load the stock", error);
        }
    }

    public static void main(String[] arguments) {
        if (arguments[0].equals("heap")) System.out.println(new long[1 << 28].length);
        if (arguments[0].equals("caused-by")) load("many");
        try {
            count("many");
        } catch (NumberFormatException error) {
            error.printStackTrace();
        }
        System.out.println("done");
    }
}
