// SPDX-License-Identifier: GPL-2.0-only

#include "net-buffer-accounts.h"

#include "net-class-queue.h"

#include "ns3/innet-footprint.h"

#include <cmath>

namespace ns3::innet
{

namespace
{

/// How far below its threshold an account resumes, as in HPCC's simulator.
constexpr uint64_t RESUME_MARGIN_BYTES = 3072;

} // namespace

uint64_t
SafeHeadroom(uint64_t rate, Picoseconds roundTrip, uint32_t largestFrame)
{
    // The frame that crosses the threshold, one under way in each direction, and the pause frame.
    const double inFlight = static_cast<double>(rate) * static_cast<double>(roundTrip) / SECOND / 8;
    return static_cast<uint64_t>(std::ceil(inFlight)) + 3 * uint64_t{WireBytes(largestFrame)} +
           WireBytes(MIN_FRAME_BYTES);
}

BufferAccounts::BufferAccounts(std::shared_ptr<SharedBuffer> shared)
    : m_shared(std::move(shared))
{
}

void
BufferAccounts::Open(uint32_t number,
                     uint32_t priority,
                     ClassQueue& port,
                     uint64_t headroom,
                     double alpha)
{
    const std::size_t index = std::size_t{number} * TRAFFIC_CLASSES + priority;
    m_accountOf.resize(std::max(m_accountOf.size(), index + 1), NONE);
    m_accountOf[index] = m_accounts.size();
    m_accounts.push_back({&port, headroom, alpha, priority});
}

void
BufferAccounts::Reserve(uint64_t bytes)
{
    m_reserve += bytes;
}

uint64_t
BufferAccounts::FreeOf(uint64_t used) const
{
    return m_shared->m_capacity - std::min(m_shared->m_capacity, used + m_reserve);
}

void
BufferAccounts::Forget(const ClassQueue& port)
{
    for (Account& account : m_accounts)
    {
        account.port = account.port == &port ? nullptr : account.port;
    }
}

void
BufferAccounts::SetStallListener(std::function<void()> listener)
{
    m_stalled = std::move(listener);
}

uint32_t
BufferAccounts::Take(uint32_t bytes, uint64_t queued, Picoseconds instant)
{
    const std::size_t index = std::size_t{m_origin.port} * TRAFFIC_CLASSES + m_origin.priority;
    const uint32_t account = index < m_accountOf.size() ? m_accountOf[index] : NONE;
    if (account != NONE)
    {
        Footprint::Note(m_accountOf[index]);
        Footprint::Note(m_accounts[account]);
        Footprint::Note(*m_shared);
    }
    // Headroom is for what the link brings, whatever a program adds to it.
    bytes = account != NONE ? m_origin.bytes : bytes;
    const bool isStored = m_origin.serial != 0 && m_origin.serial == m_lastSerial &&
                          m_lastTicket != NONE && m_places[m_lastTicket].bytes == bytes;
    if (account == NONE && !m_shared->Admits(queued, isStored ? 0 : bytes, instant))
    {
        ++m_refusals[m_origin.priority];
        return NONE;
    }
    if (isStored)
    {
        ++m_places[m_lastTicket].copies;
        return m_lastTicket;
    }
    if (account == NONE)
    {
        m_shared->m_used += bytes;
    }
    else if (!Charge(m_accounts[account], bytes, instant))
    {
        ++m_refusals[m_origin.priority];
        return NONE;
    }
    if (m_free == NONE)
    {
        m_free = m_places.size();
        m_places.push_back({0, NONE, 0});
    }
    m_lastSerial = m_origin.serial;
    m_lastTicket = std::exchange(m_free, m_places[m_free].account);
    m_places[m_lastTicket] = {bytes, account, 1};
    return m_lastTicket;
}

bool
BufferAccounts::Charge(Account& account, uint32_t bytes, Picoseconds instant)
{
    const uint64_t free = FreeOf(m_shared->m_used);
    if (bytes <= free &&
        static_cast<double>(account.shared + bytes) <= account.alpha * static_cast<double>(free))
    {
        account.shared += bytes;
        m_shared->m_used += bytes;
        return true;
    }
    if (account.headroom + bytes > account.mostHeadroom)
    {
        return false;
    }
    account.headroom += bytes;
    if (!std::exchange(account.isPaused, true) && account.port != nullptr)
    {
        account.port->PausePeer(account.priority, true, instant);
    }
    return true;
}

void
BufferAccounts::Give(uint32_t ticket, Picoseconds instant)
{
    Place& place = m_places[ticket];
    if (--place.copies > 0)
    {
        return;
    }
    m_lastTicket = ticket == m_lastTicket ? NONE : m_lastTicket;
    const uint32_t index = std::exchange(place.account, std::exchange(m_free, ticket));
    if (index == NONE)
    {
        m_shared->m_used -= place.bytes;
        return;
    }
    Account& account = m_accounts[index];
    Footprint::Note(account);
    const uint64_t ofHeadroom = std::min<uint64_t>(place.bytes, account.headroom);
    account.headroom -= ofHeadroom;
    account.shared -= place.bytes - ofHeadroom;
    m_shared->m_used -= place.bytes - ofHeadroom;
    account.hasMoved = true;
    Resume(account, instant);
}

bool
BufferAccounts::IsLow(const Account& account, uint64_t shared, uint64_t used) const
{
    return shared == 0 || static_cast<double>(shared + RESUME_MARGIN_BYTES) <=
                              account.alpha * static_cast<double>(FreeOf(used));
}

void
BufferAccounts::Resume(Account& account, Picoseconds instant)
{
    if (account.isPaused && account.headroom == 0 && account.port != nullptr &&
        IsLow(account, account.shared, m_shared->m_used))
    {
        account.isPaused = false;
        account.port->PausePeer(account.priority, false, instant);
    }
}

void
BufferAccounts::Review(const ClassQueue& port, Picoseconds instant)
{
    bool isStalled = false;
    for (Account& account : m_accounts)
    {
        if (account.port == &port)
        {
            Resume(account, instant);
            isStalled = isStalled || (account.isPaused && !account.hasMoved);
            account.hasMoved = false;
        }
    }
    if (isStalled && m_stalled)
    {
        m_stalled();
    }
}

const std::array<uint64_t, TRAFFIC_CLASSES>&
BufferAccounts::GetRefusals() const
{
    return m_refusals;
}

uint64_t
BufferAccounts::GetHeadroomUse() const
{
    uint64_t used = 0;
    for (const Account& account : m_accounts)
    {
        used += account.headroom;
    }
    return used;
}

std::vector<BufferAccounts::Pin>
BufferAccounts::FindPins(const std::vector<uint32_t>& tickets) const
{
    std::vector<uint64_t> staying(m_accounts.size());
    std::vector<uint32_t> example(m_accounts.size());
    uint64_t used = 0;
    for (const uint32_t ticket : tickets)
    {
        const Place& place = m_places[ticket];
        (place.account == NONE ? used : staying[place.account]) += place.bytes;
        if (place.account != NONE)
        {
            example[place.account] = ticket;
        }
    }
    for (std::size_t i = 0; i < m_accounts.size(); ++i)
    {
        used += std::min(staying[i], m_accounts[i].shared); // the headroom empties first
    }
    std::vector<Pin> pins;
    for (std::size_t i = 0; i < m_accounts.size(); ++i)
    {
        const Account& account = m_accounts[i];
        if (account.isPaused && (staying[i] > account.shared || !IsLow(account, staying[i], used)))
        {
            pins.push_back({account.port, account.priority, example[i]});
        }
    }
    return pins;
}

} // namespace ns3::innet
