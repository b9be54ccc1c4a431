/** Stands for the guides' app.jar. It collects a few times, and exits. */
public class App {
    static Object[] kept = new Object[50_000];

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 2 * kept.length; i++) {
                kept[i % kept.length] = new byte[84];
            }
            System.gc();
            Thread.sleep(20);
        }
    }
}
