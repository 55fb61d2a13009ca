/* SPDX-License-Identifier: GPL-2.0-only */

#ifndef QTACCEL_DRIVER_H
#define QTACCEL_DRIVER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C"
{
#endif

    /* The registers: offsets of 32-bit words. Rates run from 0 to QTACCEL_RATE_ONE. */
    enum
    {
        QTACCEL_REG_SIGNATURE = 0x00,  /* read: a digest of the tables' shape */
        QTACCEL_REG_CONTROL = 0x04,    /* write: RUN and RESTART; read: RUN and BUSY */
        QTACCEL_REG_ALPHA = 0x08,      /* the learning rate */
        QTACCEL_REG_GAMMA = 0x0c,      /* the discount */
        QTACCEL_REG_EPSILON = 0x10,    /* as last written; an agent's then no longer falls */
        QTACCEL_REG_TABLE = 0x14,      /* these three choose an entry */
        QTACCEL_REG_STATE = 0x18,      /* ... */
        QTACCEL_REG_ACTION = 0x1c,     /* ... */
        QTACCEL_REG_VALUE = 0x20,      /* unless BUSY: its Q value; each access moves to the next */
        QTACCEL_REG_COUNT_LOW = 0x24,  /* read: samples or answers since the restart */
        QTACCEL_REG_COUNT_HIGH = 0x28, /* ... */

        /* The core's own, and then the network agent's. None can be written while BUSY. */
        QTACCEL_REG_SAMPLES = 0x30,  /* run for so many samples, and stop */
        QTACCEL_REG_MOVE = 0x34,     /* write one for each action of a state, in order */
        QTACCEL_REG_REWARD = 0x38,   /* stores the entry's reward, and those moves for its state */
        QTACCEL_REG_LEARN = 0x30,    /* with 0, the table stays as it is */
        QTACCEL_REG_MAC_LOW = 0x34,  /* the source address of answers */
        QTACCEL_REG_MAC_HIGH = 0x38, /* ... */
        QTACCEL_REG_IGNORED = 0x3c   /* read: frames that were neither a state nor a reward */
    };

    enum
    {
        QTACCEL_RUN = 1,
        QTACCEL_RESTART = 2,
        QTACCEL_BUSY = 2,
        QTACCEL_RATE_ONE = 65536
    };

    /* How the registers are reached. */
    typedef struct
    {
        void* context;
        uint32_t (*read)(void* context, uint32_t offset);
        void (*write)(void* context, uint32_t offset, uint32_t value);
    } QtaccelDevice;

    /*
     * A function that returns text returns NULL if it succeeds, and else the cause. None makes an
     * access that the device would refuse, which on many hosts is a bus error.
     */

    /* Checks that the device has the design of qtaccel_design.h. Call it first. */
    const char* qtaccel_open(const QtaccelDevice* device);

    /* Lets the core learn, or the agent take frames, until qtaccel_stop. */
    void qtaccel_start(const QtaccelDevice* device);

    /* Stops it, and waits until the tables are at rest. */
    const char* qtaccel_stop(const QtaccelDevice* device);

    /* Stops it, and returns all but the Q tables and the registers to how they were at first. */
    const char* qtaccel_restart(const QtaccelDevice* device);

    /* Sets QTACCEL_REG_ALPHA, _GAMMA or _EPSILON to a rate from 0 to 1. */
    const char* qtaccel_set_rate(const QtaccelDevice* device, uint32_t offset, double rate);

    /* Returns the samples of each pipeline, or the agent's answers, since the restart. */
    uint64_t qtaccel_count(const QtaccelDevice* device);

    /* While stopped: the QTACCEL_STATES x QTACCEL_ACTIONS values of a table, row after row. */
    const char* qtaccel_read_table(const QtaccelDevice* device, uint32_t table, int32_t* q);
    const char* qtaccel_load_table(const QtaccelDevice* device, uint32_t table, const int32_t* q);

    /* The core, while stopped: has each pipeline take so many samples, and waits for them. */
    const char* qtaccel_train(const QtaccelDevice* device, uint32_t samples);

    /* The core, while stopped: replaces each action's move (see qtaccel_world.v) and reward. */
    const char* qtaccel_load_state(const QtaccelDevice* device,
                                   uint32_t table,
                                   uint32_t state,
                                   const uint32_t* moves,
                                   const int32_t* rewards);

    /* The agent, while stopped: whether it learns, and the source address of its answers. */
    const char* qtaccel_set_learning(const QtaccelDevice* device, int learn);
    const char* qtaccel_set_mac(const QtaccelDevice* device, uint64_t mac);

    /* Of qtaccel_commands.c: runs the command at `words`, and says how many of them it has used. */
    const char* qtaccel_command(const QtaccelDevice* device, char** words, int* used);
    extern const char qtaccel_usage[];

#ifdef __cplusplus
}
#endif

#endif
