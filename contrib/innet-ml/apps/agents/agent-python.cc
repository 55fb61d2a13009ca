// SPDX-License-Identifier: GPL-2.0-only

#include "agent-python.h"

#include "agent-policy-file.h"

#include "ns3/innet-channel.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-document.h"
#include "ns3/innet-error.h"
#include "ns3/innet-log.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <cstring>
#include <filesystem>
#include <sstream>
#include <unistd.h>

namespace ns3::innet
{

namespace
{

/// Holds two descriptors: the socket, and Python's own standard error.
constexpr const char* PYTHON_VARIABLE = "INNET_AGENT_CHANNEL";
constexpr int PYTHON_PROTOCOL = 1;

/// @return what a policy that Python fits must look like, for each site that can hold @p design
Document
DescribeShapes(const AgentDesign& design)
{
    Document shapes = Document::Map();
    for (const auto& [kind, site] : {std::pair{"tiles", Site::NIC}, {"table", Site::FPGA}})
    {
        try
        {
            shapes.Set(kind, DescribePolicyShape(design, site));
        }
        catch (const InputError& error)
        {
            LogDetail(Concat("the design has no ", kind, ": ", error.what()));
        }
    }
    return shapes;
}

/// The connection of this process: a greeting in JSON, then states as doubles, and actions back.
class PythonLink
{
  public:
    /// @return the number of a new agent
    uint32_t Join(const AgentDesign& design)
    {
        if (!m_channel)
        {
            Greet(design);
        }
        const EnvironmentSpace& space = design.space;
        if (space.mins != m_space.mins || space.maxes != m_space.maxes ||
            space.actions != m_space.actions)
        {
            throw InputError("innet.Env needs the same bounds and actions for all agents");
        }
        return m_agents++;
    }

    void Send(bool isFinal, uint32_t agent, int32_t key, double reward, std::vector<double> state)
    {
        const double seconds = static_cast<double>(NowPicoseconds()) / SECOND;
        state.insert(state.begin(), {isFinal ? 1.0 : 0.0, seconds, 1.0 * agent, 1.0 * key, reward});
        Send({reinterpret_cast<const char*>(state.data()), state.size() * sizeof(double)});
    }

    uint32_t ReceiveAction()
    {
        uint32_t action = 0;
        const std::optional<std::string> answer = m_channel->Receive();
        if (!answer || answer->size() != sizeof action)
        {
            FailWithoutPython();
        }
        std::memcpy(&action, answer->data(), sizeof action);
        return action;
    }

  private:
    void Greet(const AgentDesign& design)
    {
        int socket = -1;
        std::istringstream(GetEnvironment(PYTHON_VARIABLE)) >> socket >> m_terminal;
        m_channel.emplace(socket);
        m_space = design.space;
        Send(Document::Map({{"protocol", PYTHON_PROTOCOL},
                            {"program", std::filesystem::read_symlink("/proc/self/exe").string()},
                            {"low", Document::ListOf(m_space.mins)},
                            {"high", Document::ListOf(m_space.maxes)},
                            {"actions", m_space.actions},
                            {"shapes", DescribeShapes(design)}})
                 .ToJson(false));
    }

    void Send(std::string_view message)
    {
        if (!m_channel->Send(message))
        {
            FailWithoutPython();
        }
    }

    [[noreturn]] void FailWithoutPython() const
    {
        dup2(m_terminal, STDERR_FILENO); // Ours was a pipe to Python.
        throw InputError("the Python program that chose the agents' actions has ended");
    }

    std::optional<Channel> m_channel;
    int m_terminal = STDERR_FILENO;
    EnvironmentSpace m_space{};
    uint32_t m_agents = 0;
};

PythonLink g_python;

} // namespace

bool
IsDrivenByPython()
{
    return !GetEnvironment(PYTHON_VARIABLE).empty();
}

SiteAgent::OutsidePolicy
ConnectPythonPolicy(const AgentDesign& design)
{
    const uint32_t agent = g_python.Join(design);
    return [agent](const std::vector<double>& state, double reward, int32_t key) {
        g_python.Send(false, agent, key, reward, state);
        return g_python.ReceiveAction();
    };
}

void
SendFinalState(const std::vector<double>& state, double reward)
{
    g_python.Send(true, 0, 0, reward, state);
}

} // namespace ns3::innet
