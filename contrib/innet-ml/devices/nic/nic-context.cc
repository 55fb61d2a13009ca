// SPDX-License-Identifier: GPL-2.0-only

#include "nic-context.h"

#include "nic-chip.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <exception>
#include <utility>

namespace ns3::innet
{

namespace
{

/// Just under the size from which malloc maps fresh pages, which would slow calibration.
constexpr size_t STACK_BYTES = size_t{120} * 1024;

void
CheckSignal(uint32_t number)
{
    if (number >= NicContext::SIGNALS)
    {
        throw InputError("a context has no signal " + std::to_string(number));
    }
}

} // namespace

/// The two ends of a switch between the scheduler and the firmware.
struct NicContext::Fibre
{
    std::exception_ptr error;        ///< What the firmware threw.
    boost::context::fiber scheduler; ///< While the firmware runs.
    boost::context::fiber firmware;  ///< While it does not.
};

bool
NicLock::TryTake(Mode mode)
{
    if (m_holders > 0 && (mode == WRITE || m_mode == WRITE))
    {
        return false;
    }
    ++m_holders;
    m_mode = mode;
    return true;
}

NicContext::NicContext(NicChip& chip, uint32_t core, uint32_t slot, NicFirmware firmware)
    : m_chip(chip),
      m_core(core),
      m_slot(slot),
      m_portBytes(chip.GetProfile().portBytesPerCycle),
      m_atomicHold(static_cast<uint16_t>(chip.GetProfile().atomicHold)),
      m_accesses(),
      m_raised(),
      m_fibre(std::make_unique<Fibre>())
{
    const NicProfile& profile = chip.GetProfile();
    for (size_t level = 0; level < NIC_MEMORIES; ++level)
    {
        const uint8_t port = chip.GetPort(static_cast<NicMemory>(level), core);
        m_accesses[level] =
            {profile.issue, profile.latency[level], 0, 1, port, Step::ACCESS, &m_scratch};
    }
    m_raised.fill(NicChip::NEVER);
    Queue(Step::RESUME, 0);
    auto body = [this, firmware = std::move(firmware)](boost::context::fiber&& scheduler) {
        m_fibre->scheduler = std::move(scheduler);
        try
        {
            firmware(*this);
            Sync();
        }
        catch (const std::exception&)
        {
            m_fibre->error = std::current_exception();
        }
        m_blocked = true;
        return std::move(m_fibre->scheduler);
    };
    m_fibre->firmware = {std::allocator_arg,
                         boost::context::fixedsize_stack(STACK_BYTES),
                         std::move(body)};
}

NicContext::~NicContext() = default;

NicContext::Step&
NicContext::Queue(Step::Kind kind, uint32_t value)
{
    return Queue({0, 0, value, 0, NicChip::NO_PORT, kind, &m_scratch});
}

void
NicContext::Transfer(NicMemory memory, uint32_t bytes)
{
    const Step& access = m_accesses[static_cast<size_t>(memory)];
    if (memory == NicMemory::LMEM)
    {
        Compute(access.latency * ((bytes + 3) / 4));
        return;
    }
    while (bytes > 0)
    {
        const uint32_t block = std::min(bytes, m_chip.GetProfile().blockBytes);
        Step& step = Queue(access);
        step.hold = static_cast<uint16_t>(DivideUp(block, m_portBytes));
        step.latency += step.hold - 1;
        bytes -= block;
    }
}

uint32_t
NicContext::FetchAdd(NicWord& word, uint32_t amount)
{
    Sync();
    const uint32_t before = std::exchange(word.value, word.value + amount);
    Add(word, 0);
    Sync();
    return before;
}

void
NicContext::Poll(NicWord& word, uint32_t least, uint32_t pause)
{
    // Pending work must not be repeated with each read.
    if (m_pending > 0)
    {
        Sleep(0);
    }
    Step& step = Queue(m_accesses[static_cast<size_t>(word.memory)]);
    step.kind = Step::POLL;
    step.word = &word.value;
    step.value = least;
    m_pauses.push_back(pause);
}

void
NicContext::Sleep(uint32_t cycles)
{
    Queue(Step::ACCESS, 0).latency = cycles;
}

void
NicContext::Signal(NicContext& target, uint32_t number)
{
    CheckSignal(number);
    Compute(m_chip.GetProfile().issue);
    Queue(Step::SIGNAL, number).latency = m_chip.GetSignalLatency(m_core, target.m_core);
    m_targets.push_back(&target);
}

void
NicContext::Wait(uint32_t number)
{
    CheckSignal(number);
    Queue(Step::WAIT, number);
}

void
NicContext::Lock(NicLock& lock, NicLock::Mode mode)
{
    Add(lock.m_word, 0);
    Sync();
    if (!lock.m_waiters.empty() || !lock.TryTake(mode))
    {
        lock.m_waiters.emplace_back(this, mode);
        Block();
    }
}

void
NicContext::Unlock(NicLock& lock)
{
    Add(lock.m_word, 0);
    const NicCycles now = Sync();
    --lock.m_holders;
    // A waiter learns of its turn by one more read of the lock.
    const NicCycles seen = now + m_accesses[static_cast<size_t>(lock.m_word.memory)].latency;
    while (!lock.m_waiters.empty() && lock.TryTake(lock.m_waiters.front().second))
    {
        m_chip.Wake(*lock.m_waiters.front().first, seen);
        lock.m_waiters.pop_front();
    }
}

NicMessage
NicContext::Get(NicRing& ring)
{
    Drain(Step::OUTSIDE);
    if (ring.m_messages.empty())
    {
        ring.m_waiters.push_back(this);
        ++m_chip.m_ringWaiters;
        Block();
        return std::move(m_delivered);
    }
    NicMessage message = ring.Take();
    const NicCycles fetch = m_accesses[static_cast<size_t>(NicMemory::EMEM)].latency;
    Sleep(static_cast<uint32_t>(std::max(fetch, message.due - m_chip.m_now)));
    Sync();
    return message;
}

void
NicContext::Deliver(NicMessage message)
{
    m_delivered = std::move(message);
    --m_chip.m_ringWaiters;
    m_chip.Wake(*this, m_delivered.due);
}

bool
NicContext::Put(NicRing& ring, NicMessage message)
{
    Drain(Step::OUTSIDE);
    const NicProfile& profile = m_chip.GetProfile();
    const bool local = !ring.m_waiters.empty() &&
                       m_chip.GetIsland(ring.m_waiters.front()->m_core) == m_chip.GetIsland(m_core);
    return ring.Put(std::move(message),
                    m_chip.m_now,
                    local ? profile.ringLocal : profile.ringRemote);
}

void
NicContext::Release(NicRing& ring)
{
    Drain(Step::OUTSIDE);
    if (ring.m_used <= ring.m_messages.size())
    {
        throw InputError("firmware released a ring's buffer that it did not hold");
    }
    --ring.m_used;
}

NicCycles
NicContext::Sync()
{
    if (!m_steps.empty() || m_pending > 0)
    {
        Drain(Step::RESUME);
    }
    return m_chip.m_now;
}

void
NicContext::Post(std::function<void()> action)
{
    const NicCycles now = Sync();
    m_chip.m_hooks.post(now, std::move(action));
}

void
NicContext::Trace(const char* activity, NicCycles start)
{
    const NicCycles now = Sync();
    if (m_chip.m_hooks.trace)
    {
        m_chip.m_hooks.trace(*this, activity, start, now);
    }
}

void
NicContext::Drain(Step::Kind kind)
{
    Queue(kind, 0);
    m_fibre->scheduler = std::move(m_fibre->scheduler).resume();
}

void
NicContext::Block()
{
    m_blocked = true;
    Drain(Step::RESUME);
}

void
NicContext::Resume()
{
    m_steps.clear();
    m_blocked = false;
    m_fibre->firmware = std::move(m_fibre->firmware).resume();
    if (m_fibre->error)
    {
        std::rethrow_exception(std::exchange(m_fibre->error, nullptr));
    }
}

} // namespace ns3::innet
