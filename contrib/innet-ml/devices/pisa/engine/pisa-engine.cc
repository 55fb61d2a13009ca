// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-engine.h"

#include "pisa-tofino-pipeline.h"
#include "pisa-v1model-pipeline.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-entry-rules.h"

#include <array>

namespace ns3::innet::pisa
{
namespace
{

/// A host with no queues and no time, which keeps what leaves and what must come back.
class Collector : public EngineHost
{
  public:
    bool Admit(uint32_t /* port */, QueueStay& /* stay */) override
    {
        return true;
    }

    uint8_t* Allocate(uint32_t size) override
    {
        m_bytes.resize(size);
        return m_bytes.data();
    }

    void Send(uint32_t port) override
    {
        departures.push_back({port, m_bytes});
    }

    void Return(const Carry& carry) override
    {
        // With no buffer to fill, copies that each return twice would double without end.
        constexpr uint32_t MAX_RETURNS = 65536;
        if (++m_returned <= MAX_RETURNS)
        {
            returns.emplace_back(carry, m_bytes);
        }
    }

    void Drop(DropCause /* cause */) override
    {
    }

    std::vector<Departure> departures;
    std::deque<std::pair<Carry, std::vector<uint8_t>>> returns;

  private:
    std::vector<uint8_t> m_bytes;
    uint32_t m_returned = 0;
};

} // namespace

const char*
ToString(DropCause cause)
{
    constexpr std::array<const char*, DROP_CAUSES> NAMES = {"ingress",
                                                            "egress",
                                                            "no_group",
                                                            "no_port",
                                                            "buffer",
                                                            "recirculation",
                                                            "hop_limit",
                                                            "too_long",
                                                            "parser"};
    return NAMES[static_cast<size_t>(cause)];
}

Engine::Engine(std::shared_ptr<const Program> program, uint32_t pipes)
{
    Validate(*program);
    if (IsTofino(*program))
    {
        m_pipeline = std::make_unique<TofinoPipeline>(std::move(program));
    }
    else
    {
        m_pipeline = std::make_unique<V1modelPipeline>(std::move(program), pipes);
    }
    // Knuth's MMIX generator: the same sequence everywhere.
    SetRandom([state = uint64_t{0}](uint32_t low, uint32_t high) mutable {
        state = state * 6364136223846793005 + 1442695040888963407;
        return static_cast<uint32_t>(low + ((state >> 32) * (uint64_t{high} - low + 1) >> 32));
    });
}

Engine::Engine(Program program, uint32_t pipes)
    : Engine(std::make_shared<const Program>(std::move(program)), pipes)
{
}

Engine::~Engine() = default;

void
Engine::Receive(const Arrival& arrival, EngineHost& host)
{
    m_pipeline->Receive(arrival, host);
}

void
Engine::Hold(HeldPacket& packet) const
{
    m_pipeline->Hold(packet);
}

void
Engine::Resume(const HeldPacket& packet, uint32_t port, const QueueStay& stay, EngineHost& host)
{
    m_pipeline->Resume(packet, port, stay, host);
}

std::vector<Departure>
Engine::Process(const std::vector<uint8_t>& bytes, uint32_t port, Picoseconds now)
{
    Collector host;
    Receive({bytes.data(), static_cast<uint32_t>(bytes.size()), port, now}, host);
    for (; !host.returns.empty(); host.returns.pop_front())
    {
        const auto& [carry, again] = host.returns.front();
        Receive({again.data(), static_cast<uint32_t>(again.size()), carry.port, now, &carry}, host);
    }
    return std::move(host.departures);
}

void
Engine::BindExtern(const std::string& name, std::function<void(const ExternCall&)> function)
{
    m_pipeline->store.externs[RequireName(GetProgram()->externs, name, "extern")] =
        std::move(function);
}

void
Engine::RequireExterns() const
{
    const Program& program = *GetProgram();
    for (Id id = 0; id < program.externs.size(); ++id)
    {
        if (!program.externs[id].isDigest && !m_pipeline->store.externs[id])
        {
            throw InputError(Concat(program.name,
                                    " needs the extern ",
                                    Quote(program.externs[id].name),
                                    ", which this device does not provide"));
        }
    }
}

void
Engine::SetRandom(std::function<uint32_t(uint32_t, uint32_t)> uniform)
{
    m_pipeline->machine.random = std::move(uniform);
}

void
Engine::SetMaxPasses(uint32_t passes)
{
    m_pipeline->maxPasses = passes;
}

void
Engine::DropShortPackets()
{
    m_pipeline->dropsShortPackets = true;
}

uint64_t
Engine::PeekField(Id field) const
{
    return m_pipeline->Peek(field);
}

void
Engine::SetTrace(std::function<void(const std::string&)> listener)
{
    m_pipeline->machine.trace = std::move(listener);
    m_pipeline->Lower();
}

const std::shared_ptr<const Program>&
Engine::GetProgram() const
{
    return m_pipeline->program;
}

uint32_t
Engine::GetPipes() const
{
    return m_pipeline->store.pipes;
}

bool
Engine::Reads(StandardField field) const
{
    return m_pipeline->Reads(field);
}

} // namespace ns3::innet::pisa
