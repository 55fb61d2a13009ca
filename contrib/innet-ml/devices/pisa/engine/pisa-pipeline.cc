// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-pipeline.h"

#include "pisa-compiler.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <stdexcept>

namespace ns3::innet::pisa
{

namespace
{

/// Writes the valid headers from @p header up to @p last to @p out. @return their end
[[gnu::noinline]] uint8_t*
SerialiseExactly(const Layout::HeaderPlace* header,
                 const Layout::HeaderPlace* last,
                 const uint8_t* memory,
                 uint8_t* out)
{
    const auto append = [&out](const uint8_t* bytes, uint32_t size) {
        CopyBytes(out, bytes, size);
        out += size;
    };
    for (; header < last; ++header)
    {
        if (Get(memory + header->valid) == 0)
        {
            continue;
        }
        const uint8_t* image = memory + header->image;
        if (header->varbitMax == 0)
        {
            append(image, header->bytes);
            continue;
        }
        append(image, header->varbitStart + Get(memory + header->valid + 8));
        append(image + header->varbitStart + header->varbitMax,
               header->bytes - header->varbitStart);
    }
    return out;
}

} // namespace

void
Pipeline::HostScope::Refuse()
{
    throw std::logic_error("a PISA engine was given a packet while it was running another");
}

Pipeline::Pipeline(std::shared_ptr<const Program> source, uint32_t pipes)
    : program(std::move(source)),
      store(*program, pipes),
      m_layout(*program),
      m_deparser(PlacesOf(program->deparser)),
      m_hasVarbits(std::any_of(program->fields.begin(),
                               program->fields.end(),
                               [](const Field& field) { return field.isVarbit; }))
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
        code = std::make_shared<const Code>(Compiler(*program, m_layout, store, traces).Run());
    }
    if (!traces && !code->isBound)
    {
        shared[program.get()] = code;
    }
    m_code = std::move(code);
    m_memory = m_code->memory;
    m_slots = m_memory.data();
    machine.tables = store.tables.data();
    machine.registers = store.registers.data();
}

Pipeline::Emits
Pipeline::PlacesOf(const std::vector<Id>& headers) const
{
    Emits places;
    places.reserve(headers.size());
    for (const Id header : headers)
    {
        places.push_back(m_layout.headers[header]);
    }
    return places;
}

uint32_t
Pipeline::Length(const Emits& headers) const
{
    const auto* memory = reinterpret_cast<const uint8_t*>(m_slots);
    uint32_t length = machine.size - machine.cursor;
    for (const Layout::HeaderPlace& header : headers)
    {
        length += Get<uint32_t>(memory + header.valid) * header.bytes;
    }
    for (size_t i = 0; m_hasVarbits && i < headers.size(); ++i)
    {
        const uint8_t* record = memory + headers[i].valid;
        length += headers[i].varbitMax != 0 && Get(record) != 0 ? Get(record + 8) : 0;
    }
    return length;
}

uint8_t*
Pipeline::SerialiseHeaders(const Emits& headers, uint8_t* out, const uint8_t* end) const
{
    const auto* memory = reinterpret_cast<const uint8_t*>(m_slots);
    const Layout::HeaderPlace* header = headers.data();
    const Layout::HeaderPlace* last = header + headers.size();
    // Whole blocks, while there is room: what follows overwrites the excess.
    for (const Layout::HeaderPlace* plain = m_hasVarbits ? header : last; header < plain; ++header)
    {
        if (Get(memory + header->valid) == 0)
        {
            continue;
        }
        const uint8_t* image = memory + header->image;
        const size_t bytes = header->bytes;
        if (((bytes - 1) | (STATE_SLACK - 1)) >= static_cast<size_t>(end - out))
        {
            break;
        }
        size_t done = 0;
        do
        {
            std::memcpy(out + done, image + done, STATE_SLACK);
            done += STATE_SLACK;
        } while (done < bytes);
        out += bytes;
    }
    return header == last ? out : SerialiseExactly(header, last, memory, out);
}

void
Pipeline::Serialise(const Emits& headers, uint8_t* out, uint32_t length) const
{
    out = SerialiseHeaders(headers, out, out + length);
    if (machine.size > machine.cursor)
    {
        CopyBytes(out, machine.packet + machine.cursor, machine.size - machine.cursor);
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
