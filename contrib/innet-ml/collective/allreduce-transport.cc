// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-transport.h"

namespace ns3::innet
{

AllReduceTransport::AllReduceTransport(const TransportSettings& settings)
    : m_settings(settings)
{
}

std::shared_ptr<AllReduceTransport>
AllReduceTransport::Open(const Ptr<NetDevice>& device, const TransportSettings& settings)
{
    return settings.kind == TransportKind::SOCKET ? OpenSocket(device, settings)
                                                  : OpenBypass(device, settings);
}

void
AllReduceTransport::SetReceiver(uint8_t job, PayloadReceiver* receiver)
{
    m_receivers.resize(std::max<std::size_t>(m_receivers.size(), job + 1));
    m_receivers[job] = receiver;
}

uint64_t
AllReduceTransport::GetSourceOf(const UdpAddress& address) const
{
    return m_settings.kind == TransportKind::ETHERNET ? address.mac : address.ip;
}

} // namespace ns3::innet
