/* SPDX-License-Identifier: GPL-2.0-only */

#include "qtaccel_driver.h"

#include "qtaccel_design.h"

#include <stddef.h>

#define ENTRIES ((size_t)QTACCEL_STATES * QTACCEL_ACTIONS)

/* A read takes more than a cycle, and no restart more cycles than this. */
#define SPARE_POLLS (1u << 24)

static uint32_t
get(const QtaccelDevice* device, uint32_t offset)
{
    return device->read(device->context, offset);
}

static void
put(const QtaccelDevice* device, uint32_t offset, uint32_t value)
{
    device->write(device->context, offset, value);
}

static int
is_busy(const QtaccelDevice* device)
{
    return (get(device, QTACCEL_REG_CONTROL) & QTACCEL_BUSY) != 0;
}

static const char*
await_rest(const QtaccelDevice* device, uint64_t cycles)
{
    for (uint64_t polls = 0; polls < cycles + SPARE_POLLS; ++polls)
    {
        if (!is_busy(device))
        {
            return NULL;
        }
    }
    return "the device stays busy";
}

/* Returns why the registers of the core's own, or of the agent's, cannot be written now. */
static const char*
check_own(const QtaccelDevice* device, int of_agent)
{
    if (of_agent != QTACCEL_IS_AGENT)
    {
        return of_agent ? "that is for a network agent" : "a network agent learns from its frames";
    }
    return is_busy(device) ? "the device is running; stop it first" : NULL;
}

static const char*
choose(const QtaccelDevice* device, uint32_t table, uint32_t state)
{
    if (table >= QTACCEL_TABLES || state >= QTACCEL_STATES)
    {
        return "the design has no such table or state";
    }
    const char* fault = check_own(device, QTACCEL_IS_AGENT);
    if (!fault)
    {
        put(device, QTACCEL_REG_TABLE, table);
        put(device, QTACCEL_REG_STATE, state);
        put(device, QTACCEL_REG_ACTION, 0);
    }
    return fault;
}

static const char*
check_values(const int32_t* values, size_t count)
{
    const int64_t limit = (int64_t)1 << (QTACCEL_Q_BITS - 1);
    for (size_t i = 0; i < count; ++i)
    {
        if (values[i] < -limit || values[i] >= limit)
        {
            return "a value does not fit the table's width";
        }
    }
    return NULL;
}

const char*
qtaccel_open(const QtaccelDevice* device)
{
    return get(device, QTACCEL_REG_SIGNATURE) == QTACCEL_SIGNATURE
               ? NULL
               : "the device does not hold the design that this driver was exported with";
}

void
qtaccel_start(const QtaccelDevice* device)
{
    put(device, QTACCEL_REG_CONTROL, QTACCEL_RUN);
}

const char*
qtaccel_stop(const QtaccelDevice* device)
{
    put(device, QTACCEL_REG_CONTROL, 0);
    return await_rest(device, 0);
}

const char*
qtaccel_restart(const QtaccelDevice* device)
{
    const char* fault = qtaccel_stop(device);
    put(device, QTACCEL_REG_CONTROL, QTACCEL_RESTART);
    return fault ? fault : await_rest(device, 0);
}

const char*
qtaccel_set_rate(const QtaccelDevice* device, uint32_t offset, double rate)
{
    if (!(rate >= 0 && rate <= 1))
    {
        return "a rate lies from 0 to 1";
    }
    put(device, offset, (uint32_t)(rate * (double)QTACCEL_RATE_ONE + 0.5));
    return NULL;
}

uint64_t
qtaccel_count(const QtaccelDevice* device)
{
    uint32_t high, low;
    do /* The low word may wrap between the reads. */
    {
        high = get(device, QTACCEL_REG_COUNT_HIGH);
        low = get(device, QTACCEL_REG_COUNT_LOW);
    } while (high != get(device, QTACCEL_REG_COUNT_HIGH));
    return (uint64_t)high << 32 | low;
}

const char*
qtaccel_read_table(const QtaccelDevice* device, uint32_t table, int32_t* q)
{
    const char* fault = choose(device, table, 0);
    for (size_t i = 0; !fault && i < ENTRIES; ++i)
    {
        q[i] = (int32_t)get(device, QTACCEL_REG_VALUE);
    }
    return fault;
}

const char*
qtaccel_load_table(const QtaccelDevice* device, uint32_t table, const int32_t* q)
{
    const char* fault = check_values(q, ENTRIES);
    fault = fault ? fault : choose(device, table, 0);
    for (size_t i = 0; !fault && i < ENTRIES; ++i)
    {
        put(device, QTACCEL_REG_VALUE, (uint32_t)q[i]);
    }
    return fault;
}

const char*
qtaccel_train(const QtaccelDevice* device, uint32_t samples)
{
    const char* fault = check_own(device, 0);
    if (fault)
    {
        return fault;
    }
    put(device, QTACCEL_REG_SAMPLES, samples);
    return await_rest(device, samples);
}

const char*
qtaccel_load_state(const QtaccelDevice* device,
                   uint32_t table,
                   uint32_t state,
                   const uint32_t* moves,
                   const int32_t* rewards)
{
    const char* fault = check_own(device, 0);
    fault = fault ? fault : check_values(rewards, QTACCEL_ACTIONS);
    fault = fault ? fault : choose(device, table, state);
    for (uint32_t action = 0; !fault && action < QTACCEL_ACTIONS; ++action)
    {
        put(device, QTACCEL_REG_MOVE, moves[action]);
    }
    for (uint32_t action = 0; !fault && action < QTACCEL_ACTIONS; ++action)
    {
        put(device, QTACCEL_REG_ACTION, action);
        put(device, QTACCEL_REG_REWARD, (uint32_t)rewards[action]);
    }
    return fault;
}

const char*
qtaccel_set_learning(const QtaccelDevice* device, int learn)
{
    const char* fault = check_own(device, 1);
    if (!fault)
    {
        put(device, QTACCEL_REG_LEARN, learn != 0);
    }
    return fault;
}

const char*
qtaccel_set_mac(const QtaccelDevice* device, uint64_t mac)
{
    const char* fault = check_own(device, 1);
    if (!fault)
    {
        put(device, QTACCEL_REG_MAC_LOW, (uint32_t)mac);
        put(device, QTACCEL_REG_MAC_HIGH, (uint32_t)(mac >> 32));
    }
    return fault;
}
