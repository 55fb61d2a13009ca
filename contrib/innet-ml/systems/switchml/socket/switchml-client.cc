// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-client.h"

#include <chrono>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace ns3::innet
{

namespace
{

constexpr const char* CLEAR_THE_SWITCH = "stop all workers, and restart the switch or clear its "
                                         "registers";

AllReduceSettings
MakeSettings(const SwitchMlDesign& design, const SwitchMlSocketOptions& options)
{
    if (options.rank >= design.workers || options.job >= design.jobs)
    {
        throw std::invalid_argument("rank, job: the switch was built for ranks 0 to " +
                                    std::to_string(design.workers - 1) + " and jobs 0 to " +
                                    std::to_string(design.jobs - 1));
    }
    AllReduceSettings settings;
    settings.workers = design.workers;
    settings.chunk = design.chunk;
    settings.slots = design.slots;
    settings.timeout = options.timeout;
    settings.patience = options.patience;
    return settings;
}

} // namespace

SwitchMlClient::SwitchMlClient(const SwitchMlDesign& design, const SwitchMlSocketOptions& options)
    : m_design(design),
      m_options(options),
      m_settings(MakeSettings(design, options)),
      m_link(design, options)
{
    Join();
}

/// A switch that remembers an earlier job takes new packets for copies, and answers with old sums.
/// So each worker looks for a random number of its own in a first sum, and then has every slot add
/// a number that no earlier job can have used.
void
SwitchMlClient::Join()
{
    const uint32_t own = std::random_device()() | 1;
    std::vector<uint32_t> numbers(m_design.workers);
    numbers[m_options.rank] = own;
    AllReduce(numbers.data(), numbers.data(), numbers.size());
    bool fresh =
        numbers[m_options.rank] == own && std::count(numbers.begin(), numbers.end(), 0) == 0;
    if (fresh)
    {
        const uint32_t shared = std::accumulate(numbers.begin(), numbers.end(), uint32_t{0});
        numbers.assign(std::size_t{m_design.slots} * m_design.chunk, shared);
        AllReduce(numbers.data(), numbers.data(), numbers.size());
        fresh = std::all_of(numbers.begin(), numbers.end(), [&](uint32_t sum) {
            return sum == shared * m_design.workers;
        });
    }
    if (!fresh)
    {
        throw std::runtime_error(
            std::string("the switch's first sums are wrong: it remembers an earlier job, has "
                        "another program, or two workers have one rank; ") +
            CLEAR_THE_SWITCH);
    }
}

void
SwitchMlClient::AllReduce(const uint32_t* values, uint32_t* sums, std::size_t count)
{
    Run(values, sums, count, ElementType::UINT32);
}

void
SwitchMlClient::AllReduce(const int32_t* values, int32_t* sums, std::size_t count)
{
    Run(values, sums, count, ElementType::INT32);
}

void
SwitchMlClient::AllReduce(const float* values, float* sums, std::size_t count)
{
    if (!m_design.floats)
    {
        throw std::invalid_argument("this switch adds only integers; export with --dtype=float32");
    }
    const float* bad =
        std::find_if(values, values + count, [](float x) { return !std::isfinite(x); });
    if (bad != values + count)
    {
        throw std::invalid_argument("element " + std::to_string(bad - values) + " is not finite");
    }
    Run(values, sums, count, ElementType::FLOAT32);
}

void
SwitchMlClient::Run(const void* values, void* sums, std::size_t count, ElementType type)
{
    if (m_missing > 0)
    {
        throw std::runtime_error(std::string("an earlier AllReduce failed; ") + CLEAR_THE_SWITCH);
    }
    m_settings.type = type;
    m_values = static_cast<const uint8_t*>(values);
    m_sums = static_cast<uint8_t*>(sums);
    m_count = count;
    if (m_protocol.GetRounds() + GetChunks() / m_settings.slots + 2 > UINT32_MAX)
    {
        throw std::runtime_error(std::string("the slots' rounds are used up; ") + CLEAR_THE_SWITCH);
    }
    m_missing = GetChunks();
    m_results = 0;
    m_wake = INT64_MAX;
    const auto start = std::chrono::steady_clock::now();
    m_protocol.Begin(*this, m_options.job, m_options.job * m_design.slots, 0);
    for (Picoseconds now = 0; m_missing > 0;)
    {
        const std::size_t received = m_link.Exchange(m_wake - now);
        const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
        now = elapsed.count() * NANOSECOND;
        for (std::size_t i = 0; i < received; ++i)
        {
            const SwitchMlLink::Packet& packet = m_link.GetReceived(i);
            if (packet[0] >> 4 == SWITCHML_MESSAGE_TYPE && packet[1] == m_options.job)
            {
                m_protocol.Receive(*this, packet.data(), packet.size(), now);
            }
        }
        m_protocol.Resume(*this, now);
        if (now >= m_wake && m_missing > 0)
        {
            m_wake = INT64_MAX;
            m_protocol.Wake(*this, now);
        }
    }
}

uint64_t
SwitchMlClient::GetResends() const
{
    return m_resends;
}

const AllReduceSettings&
SwitchMlClient::GetSettings() const
{
    return m_settings;
}

uint64_t
SwitchMlClient::GetChunks() const
{
    return (m_count + m_settings.chunk - 1) / m_settings.chunk;
}

void
SwitchMlClient::ReadChunk(uint64_t chunk, uint32_t* words) const
{
    const uint64_t first = std::min(chunk * m_settings.chunk, m_count);
    const uint64_t count = std::min<uint64_t>(m_settings.chunk, m_count - first);
    std::memcpy(words, m_values + first * ELEMENT_BYTES, count * ELEMENT_BYTES);
    std::fill(words + count, words + m_settings.chunk, 0);
}

void
SwitchMlClient::WriteChunk(uint64_t chunk, const uint32_t* words, Picoseconds /* now */)
{
    const uint64_t first = chunk * m_settings.chunk;
    const uint64_t count = std::min<uint64_t>(m_settings.chunk, m_count - first);
    std::memcpy(m_sums + first * ELEMENT_BYTES, words, count * ELEMENT_BYTES);
    --m_missing;
}

/// All workers send their packets in one order, so the earliest with no result is in every window.
bool
SwitchMlClient::IsReady(uint64_t chunk) const
{
    const uint64_t idleSlots = m_settings.slots - std::min<uint64_t>(m_settings.slots, GetChunks());
    const uint64_t place = chunk < m_settings.slots ? chunk : chunk - idleSlots;
    return m_options.window >= m_settings.slots || place < m_results + m_options.window;
}

void
SwitchMlClient::NoteResult(Picoseconds /* sent */, Picoseconds /* now */)
{
    ++m_results;
}

void
SwitchMlClient::WakeAt(Picoseconds time)
{
    m_wake = std::min(m_wake, time);
}

void
SwitchMlClient::NoteSent(int64_t /* chunk */, bool again, Picoseconds /* now */)
{
    m_resends += again ? 1 : 0;
}

uint8_t*
SwitchMlClient::StartPacket(uint32_t /* bytes */)
{
    return m_link.Add();
}

void
SwitchMlClient::GiveUp(const SwitchMlStall& stall) const
{
    const std::string& error = m_link.GetLastError();
    throw std::runtime_error(
        "no result for slot " + std::to_string(stall.slot) + " after " +
        std::to_string(stall.waited / MILLISECOND) + " ms and " + std::to_string(stall.resends) +
        " resends: " + (error.empty() ? "the switch or another worker is silent" : error));
}

} // namespace ns3::innet
