// SPDX-License-Identifier: GPL-2.0-only

#include "net-flow-triggers.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

uint32_t
ParseTriggerNumber(const std::string& what, const std::string& word)
{
    return WithContext(what, [&] { return ParseInteger(word, 1, UINT32_MAX); });
}

} // namespace

void
FlowTriggers::Declare(const std::vector<std::string>& words)
{
    std::map<std::string, uint32_t> numbers;
    std::string kind;
    for (std::size_t i = 1; i < words.size(); ++i)
    {
        const std::string word = ToLower(words[i]);
        if ((word == "id" || word == "count") && i + 1 < words.size())
        {
            numbers[word] = ParseTriggerNumber("the trigger's " + word, words[++i]);
        }
        else
        {
            kind += word;
        }
    }
    const bool isBarrier = kind == "barrier" && numbers.count("count") > 0;
    if (numbers.count("id") == 0 || (kind != "oneshot" && kind != "multishot" && !isBarrier))
    {
        throw InputError("expected 'trigger id N', and oneshot, multishot or 'barrier count N'");
    }
    Trigger& trigger = m_triggers[numbers["id"]];
    if (trigger.isDeclared)
    {
        throw InputError(Concat("trigger ", numbers["id"], " is declared twice"));
    }
    trigger.isDeclared = true;
    trigger.isMultishot = kind == "multishot";
    trigger.needed = isBarrier ? numbers["count"] : 1;
    ++m_declared;
}

bool
FlowTriggers::Read(uint32_t flow, const std::string& key, const std::string& value)
{
    if (key != "trigger" && key != "send_done_trigger" && key != "recv_done_trigger")
    {
        return false;
    }
    const uint32_t id = ParseTriggerNumber(key, value);
    Trigger& trigger = m_triggers[id];
    if (key == "trigger")
    {
        trigger.flows.push_back(flow);
        m_waits[flow] = id;
    }
    else
    {
        m_ends[{flow, key == "send_done_trigger" ? End::ACKNOWLEDGED : End::RECEIVED}] = id;
    }
    return true;
}

void
FlowTriggers::Check(const std::vector<Flow>& flows,
                    const std::string& path,
                    const std::vector<std::size_t>& lines) const
{
    const auto requireDeclared = [&](uint32_t flow, uint32_t id) {
        if (!m_triggers.at(id).isDeclared)
        {
            throw InputError(path, lines[flow], Concat("trigger ", id, " is not declared"));
        }
    };
    for (const auto& [end, id] : m_ends)
    {
        requireDeclared(end.first, id);
    }
    for (const auto& [flow, id] : m_waits)
    {
        requireDeclared(flow, id);
    }

    // How often a trigger fires does not depend on the order in which flows end.
    FlowTriggers trial = *this;
    std::vector<uint32_t> running;
    for (uint32_t flow = 0; AreUsed() && flow < flows.size(); ++flow)
    {
        if (m_waits.count(flow) == 0 && flows[flow].bytes != Flow::ENDLESS)
        {
            running.push_back(flow);
        }
    }
    while (!running.empty())
    {
        const uint32_t flow = running.back();
        running.pop_back();
        for (const End end : {End::RECEIVED, End::ACKNOWLEDGED})
        {
            for (const uint32_t next : trial.Fire(flow, end))
            {
                trial.m_waits.erase(next);
                running.push_back(next);
            }
        }
    }
    if (trial.AreUsed())
    {
        const auto [flow, id] = *trial.m_waits.begin();
        throw InputError(path,
                         lines[flow],
                         Concat("the flow would never start: trigger ", id, " is fired by ") +
                             Concat(trial.m_triggers[id].fired, " flows that end, too few"));
    }
}

std::size_t
FlowTriggers::GetCount() const
{
    return m_declared;
}

bool
FlowTriggers::AreUsed() const
{
    return !m_waits.empty();
}

std::vector<uint32_t>
FlowTriggers::Fire(uint32_t flow, End end)
{
    const auto found = m_ends.find({flow, end});
    if (found == m_ends.end())
    {
        return {};
    }
    Trigger& trigger = m_triggers.at(found->second);
    ++trigger.fired;
    if (trigger.isMultishot && trigger.fired <= trigger.flows.size())
    {
        return {trigger.flows[trigger.fired - 1]};
    }
    return trigger.fired == trigger.needed ? trigger.flows : std::vector<uint32_t>{};
}

} // namespace ns3::innet
