/** The JVM finds a null reference by letting the access fault, and handling the SIGSEGV. */
public class Nulls {
    static int[] absent;

    public static void main(String[] arguments) {
        int caught = 0;
        for (int i = 0; i < 200; i++) {
            try {
                caught += absent.length;
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        System.out.println("caught " + caught);
    }
}
