final class Hashing {
    static final BCryptPasswordEncoder ENCODER = new BCryptPasswordEncoder(12);

    static boolean matches(String typed, String stored) {
        return ENCODER.matches(typed, stored);
    }
}
