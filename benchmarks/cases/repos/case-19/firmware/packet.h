struct __attribute__((packed)) packet {
    uint16_t id;
    int16_t temperature;
    uint16_t humidity;
    uint16_t millivolts;
    uint8_t spare[4];
};
