// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-acceptance.h"

#include "pisa-test-packets.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-engine.h"

#include <algorithm>
#include <fmt/format.h>

namespace ns3::innet::pisa
{

namespace
{

constexpr uint64_t MOST_CANDIDATES = 512;
constexpr size_t ANSWERED_PACKETS = 48;
constexpr size_t DROPPED_PACKETS = 16;
constexpr size_t GATHERINGS = 4; ///< besides those: the same packet from every port
constexpr size_t ROUNDS = 4;     ///< for each table: the same packet, but for each of its entries
constexpr uint64_t ROUND_CANDIDATES = 6;
constexpr size_t MOST_ROUND_PACKETS = 1024; ///< in all, and a quarter of that in one round

using TestPackets = std::vector<TestPacket>;

/// What is tested; MakeAcceptanceTest() says what these are.
struct Subject
{
    const SwitchDesign& design;
    std::vector<uint32_t> ports;
    bool onlyToPorts;
};

/// A switch as it is after loading, with its own pace of packets and its own random numbers.
class LoadedSwitch
{
  public:
    LoadedSwitch(const Subject& subject, Picoseconds gap)
        : m_subject(subject),
          m_engine(subject.design.program, subject.design.pipes),
          m_gap(gap)
    {
        m_engine.Load(subject.design.entries);
        m_engine.SetRandom([this](uint32_t low, uint32_t high) {
            return low +
                   static_cast<uint32_t>(SplitMix(m_gap, m_draws++) % (uint64_t{high} - low + 1));
        });
        // The trace shows what a cell held only if there is such a cell.
        m_engine.SetTrace([this](const std::string& line) {
            m_missedCells += StartsWith(line, "  register ") ? 1 : 0;
            m_missedCells -= StartsWith(line, "    held") ? 1 : 0;
        });
    }

    /// @return whether the last packet went past the end of a register, where P4 defines nothing,
    /// or to a port that no test may expect it at
    bool WasUndefined() const
    {
        return m_missedCells != 0 || m_strayed;
    }

    /// @return an `expect` line for each packet that leaves
    std::string Answer(const TestPacket& packet)
    {
        m_missedCells = 0;
        m_strayed = false;
        const std::vector<uint32_t>& ports = m_subject.ports;
        std::string lines;
        for (const Departure& out : m_engine.Process(packet.bytes, packet.port, m_now += m_gap))
        {
            m_strayed = m_strayed || (m_subject.onlyToPorts &&
                                      std::count(ports.begin(), ports.end(), out.port) == 0);
            lines += fmt::format("expect {} {:02x} $\n", out.port, fmt::join(out.bytes, ""));
        }
        return lines;
    }

  private:
    const Subject& m_subject;
    Engine m_engine;
    Picoseconds m_gap;
    Picoseconds m_now = 0;
    uint64_t m_draws = 0;
    size_t m_missedCells = 0;
    bool m_strayed = false;
};

/// A program that aggregates answers only when all have sent, which random packets never achieve.
TestPackets
ChooseGatherings(const Subject& subject)
{
    const SwitchDesign& design = subject.design;
    const std::vector<uint32_t>& ports = subject.ports;
    LoadedSwitch tried(subject, MICROSECOND);
    TestPackets packets;
    const uint64_t candidates = design.program->registers.empty() ? 0 : MOST_CANDIDATES;
    for (uint64_t seed = 0; seed < candidates && packets.size() < GATHERINGS * ports.size(); ++seed)
    {
        const TestPacket packet = MakeTestPacket(design, ports, MOST_CANDIDATES + seed);
        TestPackets all;
        std::vector<bool> answered;
        for (size_t i = 0; i < ports.size() && (i == 0 || !tried.WasUndefined()); ++i)
        {
            all.push_back({ports[i], packet.bytes});
            answered.push_back(!tried.Answer(all.back()).empty());
        }
        if (!tried.WasUndefined() && !answered[0] &&
            std::count(answered.begin(), answered.end(), true) == 1)
        {
            packets.insert(packets.end(), all.begin(), all.end());
        }
    }
    return packets;
}

/// @return @p round up to the packet that completes something: it causes more than those before it,
/// and more than it does a second time. If there is none, nothing.
TestPackets
CutAtCompletion(LoadedSwitch& tried, TestPackets round)
{
    const auto count = [&](const TestPacket& packet) {
        const std::string answer = tried.Answer(packet);
        return std::count(answer.begin(), answer.end(), '\n');
    };
    std::ptrdiff_t most = 0;
    for (size_t i = 0; i < round.size(); ++i)
    {
        const std::ptrdiff_t sent = count(round[i]);
        if (tried.WasUndefined())
        {
            break;
        }
        if (i > 0 && sent > most && count(round[i]) < sent)
        {
            round.resize(i + 1);
            return round;
        }
        most = std::max(most, sent);
    }
    return {};
}

/// A program that sums its inputs, as a neuron does, answers only once each has had its packet.
void
AddRounds(const Subject& subject, TestPackets& packets)
{
    LoadedSwitch tried(subject, MICROSECOND);
    const std::vector<Table>& tables = subject.design.program->tables;
    uint64_t seed = 2 * MOST_CANDIDATES;
    for (size_t turn = 0; turn < ROUNDS * tables.size(); ++turn)
    {
        const Table& table = tables[turn % tables.size()];
        const size_t size = ListEntries(subject.design, table).size();
        const bool fits =
            size <= MOST_ROUND_PACKETS / 4 && packets.size() + size <= MOST_ROUND_PACKETS;
        TestPackets round;
        for (size_t i = 0; fits && round.empty() && i < ROUND_CANDIDATES; ++i)
        {
            round = CutAtCompletion(
                tried,
                MakePacketsForEachEntry(subject.design, subject.ports, seed++, table));
        }
        packets.insert(packets.end(), round.begin(), round.end());
    }
}

TestPackets
ChoosePackets(const Subject& subject)
{
    const SwitchDesign& design = subject.design;
    const std::vector<uint32_t>& ports = subject.ports;
    LoadedSwitch tried(subject, MICROSECOND);
    TestPackets packets = ChooseGatherings(subject);
    if (!design.program->registers.empty())
    {
        AddRounds(subject, packets);
    }
    for (const TestPacket& packet : packets)
    {
        tried.Answer(packet);
    }
    size_t answered = 0;
    size_t dropped = 0;
    for (uint64_t seed = 0; seed < MOST_CANDIDATES && answered < ANSWERED_PACKETS; ++seed)
    {
        TestPacket packet = MakeTestPacket(design, ports, seed);
        const bool leaves = !tried.Answer(packet).empty();
        if (!tried.WasUndefined() && (leaves || dropped < DROPPED_PACKETS))
        {
            ++(leaves ? answered : dropped);
            packets.push_back(std::move(packet));
        }
    }
    return packets;
}

} // namespace

AcceptanceTest
MakeAcceptanceTest(const SwitchDesign& design, const std::vector<uint32_t>& ports, bool onlyToPorts)
{
    const std::vector<Extern>& externs = design.program->externs;
    if (!std::all_of(externs.begin(), externs.end(), [](const Extern& e) { return e.isDigest; }))
    {
        return {"", "none, since the program calls an extern of its device"};
    }
    const Subject subject{design,
                          ports.empty() ? std::vector<uint32_t>{0, 1, 2, 3} : ports,
                          onlyToPorts};
    const TestPackets packets = ChoosePackets(subject);
    // The slow one's gaps are no round number, so that every bit of a timestamp differs.
    LoadedSwitch quick(subject, MICROSECOND);
    LoadedSwitch slow(subject, 7'654'321'987'654);
    std::string stf = "# For a switch that has just been loaded: what the simulated one sends.\n";
    size_t answered = 0;
    size_t sent = 0;
    for (const TestPacket& packet : packets)
    {
        const std::string answer = quick.Answer(packet);
        if (quick.WasUndefined())
        {
            break; // It was chosen after packets that were then left out, and so in another state.
        }
        if (answer != slow.Answer(packet))
        {
            return {"", "none, since what the program sends depends on time or chance"};
        }
        ++sent;
        answered += answer.empty() ? 0 : 1;
        stf += answer + fmt::format("packet {} {:02x}\n", packet.port, fmt::join(packet.bytes, ""));
    }
    if (answered == 0)
    {
        return {"", "none, since the program dropped every packet that was tried"};
    }
    return {stf, Concat(sent, " packets, of which ", answered, " are sent on")};
}

} // namespace ns3::innet::pisa
