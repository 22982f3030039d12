/* The host program of soc_ports_tests.py. At each interrupt the peripherals name a place and a size to read. It sends
 * back what came, and then all the lines round that, which were dirty in its cache when the read began. */
#include <fcntl.h>
#include <oclfpga.h>
#include <string.h>
#include <unistd.h>

enum { PLACE = 0, ROOM = 4, GUARD = 8, COUNT = 12 };

static char lines[5 * 64] __attribute__((aligned(64)));

int main(void)
{
    for (int stream = open("/dev/stream", O_RDWR);;) {
        oclfpga_wait_for_interrupt();
        char *place = lines + oclfpga_read_peripheral(PLACE);
        int room = oclfpga_read_peripheral(ROOM);
        memset(lines, oclfpga_read_peripheral(GUARD), sizeof lines);
        int count = read(stream, place, room);
        oclfpga_write_peripheral(COUNT, count);
        write(stream, place, count);
        write(stream, lines, sizeof lines);
    }
}
