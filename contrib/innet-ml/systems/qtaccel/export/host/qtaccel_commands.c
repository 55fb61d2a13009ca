/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands of the host program, which are the same on a device and under Verilator. */

#include "qtaccel_design.h"
#include "qtaccel_driver.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENTRIES ((size_t)QTACCEL_STATES * QTACCEL_ACTIONS)
#define ALL_ENTRIES (ENTRIES * QTACCEL_TABLES)

const char qtaccel_usage[] =
    "  start, stop, restart   run, pause, or begin again with the tables as they are\n"
    "  load FILE, save FILE   the Q tables, as whole numbers: a line for each state\n"
    "  check FILE             fail unless the Q tables are those\n"
    "  memtest                write and read back every Q value, and leave zeros\n"
    "  alpha X, gamma X, epsilon X\n"
    "  count                  print the samples or answers since the restart\n"
    "  train N                the core: take N samples\n"
    "  world FOLDER           the core: load that export's moves-N.mem and rewards-N.mem\n"
    "  learn 0|1              the agent: whether it learns\n"
    "  mac XX:XX:XX:XX:XX:XX  the agent: the source of its answers\n";

static int32_t wanted[ALL_ENTRIES];
static int32_t found[ALL_ENTRIES];
static char message[4400];

static const char*
fail_in(const char* path, const char* cause)
{
    snprintf(message, sizeof message, "%s: %s", path, cause);
    return message;
}

static const char*
read_file(const char* path)
{
    FILE* file = fopen(path, "r");
    if (!file)
    {
        return fail_in(path, "cannot be read");
    }
    size_t count = 0;
    long long value = 0;
    while (count < ALL_ENTRIES && fscanf(file, "%18lld", &value) == 1 && value == (int32_t)value)
    {
        wanted[count++] = (int32_t)value;
    }
    char more = 0;
    const int whole = count == ALL_ENTRIES && fscanf(file, " %c", &more) == EOF;
    fclose(file);
    return whole ? NULL : fail_in(path, "expected a whole number for each table, state and action");
}

static const char*
load_tables(const QtaccelDevice* device)
{
    const char* fault = NULL;
    for (uint32_t table = 0; !fault && table < QTACCEL_TABLES; ++table)
    {
        fault = qtaccel_load_table(device, table, wanted + table * ENTRIES);
    }
    return fault;
}

static const char*
read_tables(const QtaccelDevice* device)
{
    const char* fault = NULL;
    for (uint32_t table = 0; !fault && table < QTACCEL_TABLES; ++table)
    {
        fault = qtaccel_read_table(device, table, found + table * ENTRIES);
    }
    return fault;
}

static const char*
compare_tables(const QtaccelDevice* device, const char* source)
{
    const char* fault = read_tables(device);
    for (size_t i = 0; !fault && i < ALL_ENTRIES; ++i)
    {
        if (found[i] != wanted[i])
        {
            snprintf(message,
                     sizeof message,
                     "table %zu has Q(%zu, %zu) = %" PRId32 ", and %s has %" PRId32,
                     i / ENTRIES,
                     i % ENTRIES / QTACCEL_ACTIONS,
                     i % QTACCEL_ACTIONS,
                     found[i],
                     source,
                     wanted[i]);
            return message;
        }
    }
    if (!fault)
    {
        printf("PASS: %zu Q values equal those of %s\n", ALL_ENTRIES, source);
    }
    return fault;
}

static const char*
save(const QtaccelDevice* device, const char* path)
{
    const char* fault = read_tables(device);
    FILE* file = fault ? NULL : fopen(path, "w");
    if (!file)
    {
        return fault ? fault : fail_in(path, "cannot be written");
    }
    for (size_t i = 0; i < ALL_ENTRIES; ++i)
    {
        fprintf(file, "%" PRId32 "%c", found[i], (i + 1) % QTACCEL_ACTIONS == 0 ? '\n' : ' ');
    }
    const int failed = ferror(file);
    return fclose(file) != 0 || failed ? fail_in(path, "cannot be written") : NULL;
}

static int32_t
extend_sign(uint32_t bits)
{
    return (int32_t)(bits << (32 - QTACCEL_Q_BITS)) >> (32 - QTACCEL_Q_BITS);
}

static const char*
test_memory(const QtaccelDevice* device)
{
    uint64_t bits = 1;
    for (size_t i = 0; i < ALL_ENTRIES; ++i)
    {
        bits = bits * 6364136223846793005u + 1442695040888963407u; /* Knuth's MMIX */
        wanted[i] = extend_sign((uint32_t)(bits >> 32));
    }
    const char* fault = load_tables(device);
    fault = fault ? fault : compare_tables(device, "a random pattern");
    memset(wanted, 0, sizeof wanted);
    return fault ? fault : load_tables(device);
}

/* Reads a hexadecimal word of a memory image as `count` fields, the first lowest. */
static int
read_word(FILE* file, uint32_t* fields, size_t count, size_t bits)
{
    char digits[2048];
    if (fscanf(file, "%2047s", digits) != 1 || strlen(digits) != (count * bits + 3) / 4 ||
        strspn(digits, "0123456789abcdefABCDEF") != strlen(digits))
    {
        return 0;
    }
    const size_t length = strlen(digits);
    memset(fields, 0, count * sizeof *fields);
    for (size_t bit = 0; bit < count * bits; ++bit)
    {
        const int digit = tolower(digits[length - 1 - bit / 4]);
        const uint32_t value = (uint32_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
        fields[bit / bits] |= (value >> bit % 4 & 1) << bit % bits;
    }
    return 1;
}

static const char*
load_images(const QtaccelDevice* device, uint32_t table, FILE* moves_image, FILE* rewards_image)
{
    const char* fault = NULL;
    for (uint32_t state = 0; !fault && state < QTACCEL_STATES; ++state)
    {
        uint32_t moves[QTACCEL_ACTIONS];
        int32_t rewards[1 << QTACCEL_ACTION_BITS];
        int whole = read_word(moves_image, moves, QTACCEL_ACTIONS, QTACCEL_MOVE_BITS);
        for (uint32_t action = 0; action < 1 << QTACCEL_ACTION_BITS; ++action)
        {
            uint32_t reward = 0;
            whole = whole && read_word(rewards_image, &reward, 1, QTACCEL_Q_BITS);
            rewards[action] = extend_sign(reward);
        }
        fault = whole ? qtaccel_load_state(device, table, state, moves, rewards)
                      : "the images are for a design of another size";
    }
    return fault;
}

static const char*
load_world(const QtaccelDevice* device, const char* folder)
{
    const char* fault = NULL;
    for (uint32_t table = 0; !fault && table < QTACCEL_TABLES; ++table)
    {
        char path[4096];
        snprintf(path, sizeof path, "%s/moves-%03" PRIu32 ".mem", folder, table);
        FILE* moves = fopen(path, "r");
        if (!moves)
        {
            return fail_in(path, "cannot be read");
        }
        snprintf(path, sizeof path, "%s/rewards-%03" PRIu32 ".mem", folder, table);
        FILE* rewards = fopen(path, "r");
        fault =
            rewards ? load_images(device, table, moves, rewards) : fail_in(path, "cannot be read");
        fclose(moves);
        if (rewards)
        {
            fclose(rewards);
        }
    }
    return fault;
}

static const char*
set_mac(const QtaccelDevice* device, const char* text)
{
    unsigned part[6];
    char more = 0;
    const int count = sscanf(text,
                             "%2x:%2x:%2x:%2x:%2x:%2x%c",
                             &part[0],
                             &part[1],
                             &part[2],
                             &part[3],
                             &part[4],
                             &part[5],
                             &more);
    uint64_t mac = 0;
    for (int i = 0; count == 6 && i < 6; ++i)
    {
        mac = mac << 8 | (part[i] & 0xff);
    }
    return count == 6 ? qtaccel_set_mac(device, mac) : fail_in(text, "is no MAC address");
}

static const char*
run_with_number(const QtaccelDevice* device, const char* name, const char* text)
{
    char* end = NULL;
    const double number = strtod(text, &end);
    if (end == text || *end != '\0')
    {
        return fail_in(text, "is no number");
    }
    if (strcmp(name, "train") == 0)
    {
        const int fits = number >= 0 && number <= UINT32_MAX && number == (uint32_t)number;
        return fits ? qtaccel_train(device, (uint32_t)number) : "expected 0 to 4294967295 samples";
    }
    if (strcmp(name, "learn") == 0)
    {
        return qtaccel_set_learning(device, number != 0);
    }
    const uint32_t offset = name[0] == 'a'   ? QTACCEL_REG_ALPHA
                            : name[0] == 'g' ? QTACCEL_REG_GAMMA
                                             : QTACCEL_REG_EPSILON;
    return qtaccel_set_rate(device, offset, number);
}

static const char*
run_with_argument(const QtaccelDevice* device, const char* name, const char* argument)
{
    static const char* const numeric[] = {"train", "learn", "alpha", "gamma", "epsilon"};
    for (size_t i = 0; i < sizeof numeric / sizeof *numeric; ++i)
    {
        if (strcmp(name, numeric[i]) == 0)
        {
            return run_with_number(device, name, argument);
        }
    }
    if (strcmp(name, "load") == 0 || strcmp(name, "check") == 0)
    {
        const char* fault = read_file(argument);
        return fault            ? fault
               : name[0] == 'l' ? load_tables(device)
                                : compare_tables(device, argument);
    }
    return strcmp(name, "save") == 0    ? save(device, argument)
           : strcmp(name, "world") == 0 ? load_world(device, argument)
           : strcmp(name, "mac") == 0   ? set_mac(device, argument)
                                        : "unknown command";
}

const char*
qtaccel_command(const QtaccelDevice* device, char** words, int* used)
{
    *used = 1;
    if (strcmp(words[0], "start") == 0)
    {
        qtaccel_start(device);
        return NULL;
    }
    if (strcmp(words[0], "count") == 0)
    {
        printf("%" PRIu64 "\n", qtaccel_count(device));
        return NULL;
    }
    if (strcmp(words[0], "stop") == 0 || strcmp(words[0], "restart") == 0)
    {
        return words[0][0] == 's' ? qtaccel_stop(device) : qtaccel_restart(device);
    }
    if (strcmp(words[0], "memtest") == 0)
    {
        return test_memory(device);
    }
    *used = 2;
    return words[1] ? run_with_argument(device, words[0], words[1])
                    : "unknown command, or its argument is missing";
}
