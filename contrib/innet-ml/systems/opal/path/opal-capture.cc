// SPDX-License-Identifier: GPL-2.0-only

#include "opal-capture.h"

#include "ns3/innet-error.h"
#include "ns3/net-capture-writer.h"
#include "ns3/net-capture.h"
#include "ns3/rl-frame.h"

namespace ns3::innet
{

void
WriteAgentCapture(const std::string& path,
                  const std::vector<AgentPayload>& payloads,
                  Picoseconds gap)
{
    CaptureWriter capture(path, UINT16_MAX);
    Picoseconds time = 0;
    for (const AgentPayload& payload : payloads)
    {
        capture.Add(time / NANOSECOND, BuildAgentFrame(payload));
        time += gap;
    }
    capture.Close();
}

std::vector<AgentPayload>
ReadAgentCapture(const std::string& path)
{
    const Capture capture(path);
    std::vector<AgentPayload> payloads;
    for (size_t index = 0; index < capture.GetSize(); ++index)
    {
        const Frame frame = capture.GetFrame(index);
        if (IsAgentFrame(frame.Data(), frame.Size()))
        {
            payloads.push_back(
                ParseAgentFrame(frame.Data(), frame.Size()).value_or(AgentPayload{}));
        }
    }
    if (payloads.empty())
    {
        throw InputError(path, 0, "holds no packet for an agent: none has DSCP 3");
    }
    return payloads;
}

} // namespace ns3::innet
