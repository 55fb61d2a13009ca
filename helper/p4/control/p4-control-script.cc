// SPDX-License-Identifier: GPL-2.0-only

#include "p4-control-script.h"

#include "ns3/innet-error.h"
#include "ns3/innet-process.h"
#include "ns3/innet-read-log.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/rng-seed-manager.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <sys/socket.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr int CONTROL_PROTOCOL = 1;

/// The package beside the program comes first, in place of the working folder.
constexpr const char* BOOTSTRAP =
    "import sys; sys.path[0] = sys.argv[1]; from innet.control.main import main; main()";

int
StartPython(int socket)
{
    const std::string chosen = GetEnvironment("INNET_PYTHON");
    const auto package = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "python";
    ProcessOptions options;
    options.environment = {{"PYTHONHASHSEED", "0"}}; // so that sets have one order in equal runs
    const Channel theirs(socket);                    // closes it
    fcntl(socket, F_SETFD, 0);
    return StartProcess(
        {chosen.empty() ? "python3" : chosen, "-u", "-c", BOOTSTRAP, package, Concat(socket)},
        options,
        {});
}

} // namespace

ControlScript::ControlScript(Options options)
    : m_options(std::move(options))
{
    const std::string source = ReadTextFile(m_options.path);
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    {
        throw std::system_error(errno, std::generic_category(), "starting " + m_options.path);
    }
    m_channel.emplace(ends[0]);
    m_process = WithContext(m_options.path, [&] { return StartPython(ends[1]); });
    Send(Document::Map({{"protocol", CONTROL_PROTOCOL},
                        {"path", m_options.path},
                        {"source", source},
                        {"arguments", m_options.arguments},
                        {"seed", Concat(RngSeedManager::GetSeed(), ' ', RngSeedManager::GetRun())},
                        {"prints_to_errors", m_options.printsToErrors}}));
    m_isForOneSwitch = Receive().At("one_switch").AsBool();
}

ControlScript::~ControlScript()
{
    if (m_process != 0)
    {
        kill(m_process, SIGKILL);
        Reap();
    }
}

bool
ControlScript::IsForOneSwitch() const
{
    return m_isForOneSwitch;
}

void
ControlScript::Send(const Document& message)
{
    m_channel->Send(message.ToJson(false)); // If it is gone, Receive says so.
}

Document
ControlScript::Receive()
{
    const std::optional<std::string> text = m_channel->Receive();
    if (!text)
    {
        const std::string end = Concat(m_options.path, ": Python ", Reap());
        if (m_hasAnswered)
        {
            throw CheckError(end);
        }
        throw InputError(end + " as it started; it must be 3.9 or later and, for a program that is "
                               "not part of the tool, have the package innet");
    }
    m_hasAnswered = true;
    Document message = ParseJson(*text, m_options.path);
    for (const std::string& notice : message.GetTexts("notices"))
    {
        m_options.notice(notice);
    }
    for (const std::string& file : message.GetTexts("files"))
    {
        NoteRead(file);
    }
    if (message.Has("done"))
    {
        Reap();
    }
    if (const Document* failure = message.Find("failure"))
    {
        if (message.At("is_input").AsBool())
        {
            throw InputError(failure->AsText());
        }
        throw CheckError(failure->AsText());
    }
    return message;
}

std::string
ControlScript::Reap()
{
    int status = 0;
    waitpid(std::exchange(m_process, 0), &status, 0);
    return WIFSIGNALED(status) ? Concat("was ended by signal ", WTERMSIG(status))
                               : Concat("ended with status ", WEXITSTATUS(status));
}

} // namespace ns3::innet
