// SPDX-License-Identifier: GPL-2.0-only

#include "p4-controller.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <boost/algorithm/hex.hpp>
#include <cmath>

namespace ns3::innet
{

namespace
{

/// Of each event, operation and answer, before its values.
constexpr uint64_t CONTROL_HEADER_BYTES = 32;

/// @return the port that BMv2's users choose, or a chip's PCIe port
uint32_t
GetUsualCpuPort(pisa::Architecture architecture)
{
    if (architecture == pisa::Architecture::V1MODEL)
    {
        return 255;
    }
    return architecture == pisa::Architecture::TNA ? 320 : 0;
}

Document
ListLinkedPorts(const PisaSwitch& device)
{
    Document ports = Document::List();
    for (uint32_t port = 0; port < pisa::DROP_PORT; ++port)
    {
        if (device.GetPort(port) != nullptr)
        {
            ports.Append(port);
        }
    }
    return ports;
}

/// @return the size of the operations in @p message, or of their answers
uint64_t
CountBytes(const Document& message, const char* key)
{
    uint64_t bytes = 0;
    for (const Document& operation : message.GetItems("call"))
    {
        bytes += CONTROL_HEADER_BYTES + operation.Get(key, 0).AsUnsigned();
    }
    return bytes;
}

/// @return the results of the operations in @p message, up to the first that is refused
Document
ExecuteAll(ControlledEngine& engine, const Document& message)
{
    Document answer = Document::Map();
    Document results = Document::List();
    try
    {
        for (const Document& operation : message.GetItems("call"))
        {
            results.Append(engine.Execute(operation));
        }
    }
    catch (const InputError& error)
    {
        answer.Set("error", error.what());
    }
    answer.Set("results", std::move(results));
    return answer;
}

} // namespace

/// One switch, and its link.
struct P4Controller::Station
{
    size_t number = 0;
    Ptr<PisaSwitch> device;
    std::optional<ControlledEngine> engine;
    std::optional<uint32_t> cpuPort;
    Picoseconds upFree = 0;
    Picoseconds downFree = 0;
    std::deque<Picoseconds> waiting; ///< When each event that waits for the link gets it.
    /// Those not yet handled. BMv2 and Tofino both send no digest that equals one of these.
    std::set<std::vector<uint64_t>> digests;
};

P4Controller::P4Controller(ControlScript::Options options)
    : m_script(std::move(options))
{
}

P4Controller::~P4Controller() = default;

bool
P4Controller::IsForOneSwitch() const
{
    return m_script.IsForOneSwitch();
}

bool
P4Controller::IsDone() const
{
    return m_isDone;
}

pisa::Entries
P4Controller::SetUp(const pisa::SwitchDesign& design)
{
    pisa::Engine engine(design.program, design.pipes);
    m_stations.emplace_back(std::make_unique<Station>())->engine.emplace(engine);
    Resume(Document::Map({{"design", pisa::DescribeSwitches({design})},
                          {"pipes", Document::List({engine.GetPipes()})},
                          {"ports", Document::List({Document::List()})},
                          {"sets_up", true}}));
    m_stations.clear();
    return std::move(m_loaded);
}

void
P4Controller::Start(const std::vector<ControlledSwitch>& switches,
                    const ControlLink& link,
                    ControlClock& clock,
                    ControlCounts& counts)
{
    m_link = link;
    m_clock = &clock;
    m_counts = &counts;
    std::vector<pisa::SwitchDesign> designs;
    Document pipes = Document::List();
    Document ports = Document::List();
    Document cpuPorts = Document::List();
    for (const ControlledSwitch& controlled : switches)
    {
        Station& station = *m_stations.emplace_back(std::make_unique<Station>());
        station.number = designs.size();
        station.device = controlled.device;
        station.cpuPort = Listen(station, controlled);
        designs.push_back(controlled.design);
        pipes.Append(controlled.device->GetEngine().GetPipes());
        ports.Append(ListLinkedPorts(*controlled.device));
        cpuPorts.Append(station.cpuPort ? Document(*station.cpuPort) : Document());
    }
    Resume(Document::Map({{"design", pisa::DescribeSwitches(designs)},
                          {"pipes", pipes},
                          {"ports", ports},
                          {"cpu_ports", cpuPorts},
                          {"sets_up", false}}));
}

std::optional<uint32_t>
P4Controller::Listen(Station& station, const ControlledSwitch& controlled)
{
    pisa::Engine& engine = station.device->GetEngine();
    station.engine.emplace(
        *station.device,
        *m_clock,
        [this, &station](const pisa::TableEntry& entry) {
            pisa::Entries idle;
            idle.tables = {entry};
            const Document message = Document::Map({{"idle", pisa::ToDocument(idle)}});
            SendUp({message, &station, &ControlCounts::idle}, 0, NowPicoseconds());
        });
    for (const pisa::TableEntry& entry : controlled.design.entries.tables)
    {
        station.engine->Watch(entry);
    }
    const pisa::Program& program = *engine.GetProgram();
    for (pisa::Id id = 0; id < program.externs.size(); ++id)
    {
        if (program.externs[id].isDigest)
        {
            engine.BindExtern(program.externs[id].name, [this, &station, id](const auto& call) {
                SendDigest(station, id, call);
            });
        }
    }
    const auto named = m_link.cpuPort ? m_link.cpuPort : controlled.design.entries.cpuPort;
    const uint32_t port = named.value_or(GetUsualCpuPort(program.architecture));
    if (station.device->GetPort(port) != nullptr || engine.IsLoopbackPort(port))
    {
        return !m_link.cpuPort ? std::nullopt
                               : throw InputError(Concat("--cpu-port: port ",
                                                         port,
                                                         " of ",
                                                         Quote(controlled.design.name),
                                                         " has a link or is a loopback"));
    }
    station.device->SetCpuPort(port, [this, &station](Frame frame, Picoseconds readyAt) {
        const std::string bytes(reinterpret_cast<const char*>(frame.Data()), frame.Size());
        const FrameTimes& times = frame.Times();
        const Document message = Document::Map(
            {{"packet", boost::algorithm::hex(bytes)},
             {"label", frame.Label()},
             {"times", Document::List({times.wire, times.queueing, times.compute, times.until})}});
        SendUp({message, &station, &ControlCounts::packetsIn}, frame.Size(), readyAt);
    });
    return port;
}

void
P4Controller::SendDigest(Station& station, pisa::Id id, const pisa::ExternCall& call)
{
    std::vector<uint64_t> identity = {id, call.pipe};
    Document values = Document::List();
    uint64_t bytes = 0;
    const uint64_t* next = call.args;
    for (const auto& input : station.device->GetEngine().GetProgram()->externs[id].inputs)
    {
        const std::vector<uint64_t> words(next, next + pisa::WordsOf(input.type.width));
        next += words.size();
        identity.insert(identity.end(), words.begin(), words.end());
        values.Append(DescribeValue(pisa::Value::FromWords(words)));
        bytes += (input.type.width + 7) / 8;
    }
    if (station.digests.insert(identity).second)
    {
        SendUp({Document::Map({{"digest", id}, {"values", values}, {"pipe", call.pipe}}),
                &station,
                &ControlCounts::digests,
                std::move(identity)},
               bytes,
               call.now + station.device->GetChip().ingressLatency);
    }
}

Picoseconds
P4Controller::Cross(Picoseconds& free, uint64_t bytes, Picoseconds instant) const
{
    const double seconds = 8.0 * static_cast<double>(bytes) / static_cast<double>(m_link.rate);
    free = std::max(free, instant) + std::llround(seconds * SECOND);
    return free + m_link.delay;
}

void
P4Controller::SendUp(Event event, uint64_t bytes, Picoseconds instant)
{
    Station& station = *event.station;
    while (!station.waiting.empty() && station.waiting.front() <= instant)
    {
        station.waiting.pop_front();
    }
    // A driver finds idle entries by a scan, so it loses none.
    const bool isTraffic = event.count != &ControlCounts::idle;
    m_clock->AddWork(isTraffic ? 1 : 0);
    if (isTraffic && station.waiting.size() >= m_link.queue)
    {
        ++m_counts->drops;
        Retire(event);
        return;
    }
    station.waiting.push_back(std::max(station.upFree, instant));
    m_clock->Deliver(Cross(station.upFree, CONTROL_HEADER_BYTES + bytes, instant),
                     [this, event = std::move(event)]() mutable { Arrive(std::move(event)); });
}

void
P4Controller::Arrive(Event event)
{
    if (event.count != &ControlCounts::idle && m_queue.size() >= m_link.queue)
    {
        ++m_counts->drops;
        Retire(event);
        return;
    }
    m_queue.push_back(std::move(event));
    if (m_listens)
    {
        Resume(TakeEvent());
    }
}

void
P4Controller::Retire(const Event& event)
{
    event.station->digests.erase(event.digest);
    m_clock->AddWork(event.count != &ControlCounts::idle ? -1 : 0);
}

Document
P4Controller::TakeEvent()
{
    m_handling = std::move(m_queue.front());
    m_queue.pop_front();
    ++(m_counts->*m_handling->count);
    m_handling->message.Set("switch", m_handling->station->number);
    return std::move(m_handling->message);
}

void
P4Controller::Resume(Document message)
{
    m_listens = false;
    if (m_timer)
    {
        m_clock->Cancel(*std::exchange(m_timer, std::nullopt));
    }
    for (std::optional<Document> next = std::move(message); next; next = Serve(m_script.Receive()))
    {
        next->Set("now", NowPicoseconds());
        next->Set("winding_up", m_clock != nullptr && m_clock->IsWindingUp());
        m_script.Send(*next);
    }
}

std::optional<Document>
P4Controller::Serve(const Document& message)
{
    m_lastTimer = message.Get("last", m_lastTimer).AsInteger();
    if (message.Has("call"))
    {
        return Call(message);
    }
    if (message.Has("post"))
    {
        return Post(message);
    }
    if (message.Has("listen"))
    {
        return Wait(message);
    }
    if (const Document* entries = message.Find("entries"))
    {
        m_loaded = pisa::ReadEntries(*entries);
    }
    m_isDone = message.Has("done");
    return std::nullopt;
}

std::optional<Document>
P4Controller::Call(const Document& message)
{
    Station& station = *m_stations.at(message.At("switch").AsUnsigned());
    if (!m_isTimed)
    {
        return ExecuteAll(*station.engine, message);
    }
    const auto execute = [this, &station, message] {
        m_counts->operations += message.GetItems("call").size();
        const Document answer = ExecuteAll(*station.engine, message);
        const uint64_t bytes = CountBytes(message, "answer_bytes");
        m_clock->Deliver(Cross(station.upFree, bytes, NowPicoseconds()),
                         [this, answer] { Resume(answer); });
    };
    m_clock->Deliver(Cross(station.downFree, CountBytes(message, "bytes"), NowPicoseconds()),
                     execute);
    return std::nullopt;
}

Document
P4Controller::Post(const Document& message)
{
    Station& station = *m_stations.at(message.At("switch").AsUnsigned());
    const std::string bytes = boost::algorithm::unhex(message.At("post").AsText());
    const int work = m_handling && m_handling->count != &ControlCounts::idle ? 1 : 0;
    m_clock->AddWork(work);
    FrameTimes times; // A packet's latency includes its visit to the controller.
    if (const Document* origin = message.Find("times"))
    {
        const auto get = [origin](size_t i) { return origin->At(i).AsInteger(); };
        times = {get(0), get(1), get(2), get(3)};
    }
    const uint64_t label = message.Get("label", 0).AsUnsigned(); // by which a flow knows its data
    const auto inject = [this, &station, bytes, work, times, label] {
        ++m_counts->packetsOut;
        m_clock->AddWork(-work);
        const Picoseconds now = NowPicoseconds();
        Frame frame = Frame::Copy(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
        frame.SetLabel(label);
        frame.Times() = times;
        frame.Times().ComputeUntil(now);
        station.device->ReceiveFrame(std::move(frame), station.cpuPort.value(), now);
    };
    m_clock->Deliver(Cross(station.downFree, CONTROL_HEADER_BYTES + bytes.size(), NowPicoseconds()),
                     inject);
    return Document::Map();
}

std::optional<Document>
P4Controller::Wait(const Document& message)
{
    m_isTimed = true;
    const bool listens = message.At("listen").AsBool();
    if (listens && m_handling)
    {
        Retire(*std::exchange(m_handling, std::nullopt));
    }
    if (listens && !m_queue.empty())
    {
        return TakeEvent();
    }
    m_listens = listens;
    if (const Document* until = message.Find("until"))
    {
        m_timer = m_clock->SetTimer(until->AsInteger(), [this] { Resume(Document::Map()); });
    }
    return std::nullopt;
}

Picoseconds
P4Controller::FindLastTimer() const
{
    Picoseconds last = m_lastTimer;
    for (const auto& station : m_stations)
    {
        last = std::max(last, station->engine->FindLastTimeout());
    }
    return last;
}

void
P4Controller::Stop()
{
    m_isTimed = false;
    if (!m_isDone)
    {
        Resume(Document::Map({{"stop", true}}));
    }
}

} // namespace ns3::innet
