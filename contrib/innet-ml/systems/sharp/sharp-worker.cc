// SPDX-License-Identifier: GPL-2.0-only

#include "sharp-worker.h"

#include "sharp-wire.h"

#include "ns3/allreduce-job.h"
#include "ns3/allreduce-words.h"

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(SharpWorker);

TypeId
SharpWorker::GetTypeId()
{
    static const TypeId type =
        TypeId("ns3::innet::SharpWorker").SetParent<SlotWorker>().SetGroupName("InnetMl");
    return type;
}

SharpWorker::SharpWorker(uint32_t address)
    : SlotWorker(false),
      m_address(address)
{
}

void
SharpWorker::SendRound(const SlotRound& round,
                       const uint32_t* words,
                       bool /* again */,
                       Picoseconds now)
{
    const AllReduceSettings& settings = GetSettings();
    Frame payload = Frame::Allocate(SHARP_HEADER_BYTES + ELEMENT_BYTES * settings.chunk);
    WriteSharpHeader(payload.Data(),
                     {settings.type, GetJob().GetNumber(), round.slot, round.round});
    StoreWords(words, settings.chunk, payload.Data() + SHARP_HEADER_BYTES);
    GetTransport().Send(std::move(payload), {0, m_address, SHARP_UDP_PORT}, now);
}

void
SharpWorker::ReceivePayload(Frame payload, uint64_t /* source */, Picoseconds now)
{
    if (payload.Size() >= SHARP_HEADER_BYTES)
    {
        const SharpHeader header = ReadSharpHeader(payload.Data());
        TakeResult({header.slot, header.round}, payload, SHARP_HEADER_BYTES, now);
    }
}

} // namespace ns3::innet
