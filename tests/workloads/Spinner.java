// Spends a second in one method that the JIT compiles.
public class Spinner {
    static long mix(long value) {
        for (int i = 0; i < 10000; i++)
            value = value * 31 + (value >>> 7);
        return value;
    }

    public static void main(String[] arguments) {
        long value = 1;
        for (int round = 0; round < 100000; round++)
            value = mix(value + round);
        System.out.println(value);
    }
}
