// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-pipeline.h"

#include "pisa-compiler.h"
#include "pisa-native.h"

#include "ns3/innet-error.h"
#include "ns3/innet-footprint.h"
#include "ns3/innet-text.h"

#include <stdexcept>

namespace ns3::innet::pisa
{

void
Pipeline::HostScope::Refuse()
{
    throw std::logic_error("a PISA engine was given a packet while it was running another");
}

Pipeline::Pipeline(std::shared_ptr<const Program> source, uint32_t pipes)
    : program(std::move(source)),
      store(*program, pipes),
      m_layout(*program),
      m_deparser(m_layout, program->deparser)
{
    Lower();
}

uint64_t
Pipeline::Peek(Id field) const
{
    if (field >= m_layout.fields.size() || !m_layout.fields[field].inSlot)
    {
        throw InputError("only a scalar metadata field of at most 64 bits can be read");
    }
    return m_slots[m_layout.fields[field].bit / 64];
}

void
Pipeline::Lower()
{
    if (m_host)
    {
        throw std::logic_error("a PISA engine's trace was changed while it was running a packet");
    }
    // The switches of a fabric share their code if they can, so that it stays in the cache.
    // Whoever holds the code holds its program too, so a live entry's key is not stale.
    thread_local std::map<const Program*, std::weak_ptr<const Code>> shared;
    for (auto each = shared.begin(); each != shared.end();)
    {
        each = each->second.expired() ? shared.erase(each) : std::next(each);
    }
    const bool traces = static_cast<bool>(machine.trace);
    const auto known = traces ? shared.end() : shared.find(program.get());
    std::shared_ptr<const Code> code = known != shared.end() ? known->second.lock() : nullptr;
    if (!code)
    {
        Code lowered = Compiler(*program, m_layout, store, traces).Run();
        if (!traces && g_makesNative)
        {
            MakeNative(lowered, store);
        }
        code = std::make_shared<const Code>(std::move(lowered));
    }
    if (!traces && !code->isBound)
    {
        shared[program.get()] = code;
    }
    m_code = std::move(code);
    m_memory = m_code->memory;
    m_slots = m_memory.data();
    machine.tables = store.tables.data();
    uint8_t* place = reinterpret_cast<uint8_t*>(m_slots) + m_code->registers;
    for (const RegisterStore& reg : store.registers)
    {
        Put(place, RegisterPlace{reg.cells.get(), reg.cellBytes});
        place += sizeof(RegisterPlace);
    }
}

void
Pipeline::NoteFootprint(size_t bytes) const
{
    Footprint::Note(this, sizeof(void*));
    Footprint::Note(store.pipes);
    Footprint::Note(store.loopback);
    const auto* rest = reinterpret_cast<const char*>(&machine);
    Footprint::Note(rest, bytes - (rest - reinterpret_cast<const char*>(this)));
    Footprint::NoteElements(m_memory);
    Footprint::NoteElements(machine.scratch);
    m_deparser.NoteFootprint();
    for (const TableStore& table : store.tables)
    {
        table.entries.NoteFootprint();
    }
}

bool
Pipeline::StartCarry(uint32_t port, bool isResubmit)
{
    if (m_passes + 1 >= maxPasses)
    {
        Drop(DropCause::RECIRCULATION);
        return false;
    }
    m_carry.port = port;
    m_carry.pipe = machine.pipe;
    m_carry.passes = m_passes + 1;
    m_carry.isResubmit = isResubmit;
    return true;
}

void
Pipeline::TraceDrop(DropCause cause) const
{
    machine.trace(Concat("dropped: ", ToString(cause)));
}

} // namespace ns3::innet::pisa
