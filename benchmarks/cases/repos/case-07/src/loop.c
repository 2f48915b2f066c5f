#include "drive.h"

/* Runs at 20 kHz from the PWM timer. */
void control_loop(void) {
    phase_t current = adc_read_phases();
    vector_t field = park(clarke(current), encoder_angle());
    pwm_write(modulate(regulate(field)));
}
