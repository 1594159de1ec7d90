public class Codec {
    static native int decode();

    public static void main(String[] arguments) {
        System.loadLibrary("codec");
        decode();
    }
}
