/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs commands on a device whose registers Linux offers as a file to map. */

#include "qtaccel_driver.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define WINDOW_BYTES 4096

static uint32_t
read_register(void* registers, uint32_t offset)
{
    return ((volatile uint32_t*)registers)[offset / 4];
}

static void
write_register(void* registers, uint32_t offset, uint32_t value)
{
    ((volatile uint32_t*)registers)[offset / 4] = value;
}

int
main(int argc, char** argv)
{
    if (argc < 3)
    {
        fprintf(stderr, "usage: %s /dev/uioN|PCI-RESOURCE COMMAND...\n%s", argv[0], qtaccel_usage);
        return 2;
    }
    struct stat status;
    const int file = open(argv[1], O_RDWR | O_SYNC);
    void* registers = file < 0 || fstat(file, &status) != 0
                          ? MAP_FAILED
                          : mmap(NULL, WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (registers == MAP_FAILED)
    {
        perror(argv[1]);
        return 2;
    }
    const QtaccelDevice device = {registers, read_register, write_register};
    const int empty = S_ISREG(status.st_mode) && status.st_size == 0;
    const char* fault = empty ? "it has no registers" : qtaccel_open(&device);
    const char* subject = argv[1];
    for (int next = 2, used = 0; !fault && next < argc; next += used)
    {
        subject = argv[next];
        fault = qtaccel_command(&device, argv + next, &used);
    }
    if (fault)
    {
        fprintf(stderr, "FAIL: %s: %s\n", subject, fault);
    }
    return fault != NULL;
}
