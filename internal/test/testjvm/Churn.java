import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * Allocates so many megabytes and keeps the latest of them, and then calls System.gc just before it exits.
 * With a third argument it first prints "ready" and waits for a line, and afterwards prints "done" and
 * waits for the end of its input.
 */
public class Churn {
    static Object[] kept;

    public static void main(String[] args) throws Exception {
        int megabytes = Integer.parseInt(args[0]);
        kept = new Object[Integer.parseInt(args[1]) * 10_000];
        BufferedReader input = args.length > 2 ? new BufferedReader(new InputStreamReader(System.in)) : null;
        if (input != null) {
            System.out.println("ready");
            input.readLine();
        }
        for (long i = 0; i < megabytes * 10_000L; i++) {
            kept[(int) (i % kept.length)] = new byte[84];
        }
        if (input != null) {
            System.out.println("done");
            input.readLine();
        }
        System.gc();
    }
}
