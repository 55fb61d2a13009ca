// SPDX-License-Identifier: GPL-2.0-only

#include "innet-processes.h"

#include "innet-flags.h"
#include "innet-open-mpi.h"
#include "innet-process-group.h"

#include "ns3/innet-digest.h"
#include "ns3/innet-error.h"
#include "ns3/innet-files-read.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <filesystem>
#include <map>
#include <optional>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr uint32_t MOST_PROCESSES = 1024;

/// What a process is at. All must be at the same, unless one has broken off.
enum ProcessStep : int32_t
{
    EXCHANGING,
    GATHERING,
    LEAVING,
};

/// What a process says as it leaves. The text of its error or failure follows.
struct Farewell
{
    bool isError;
    double cpuSeconds;
    double exchangeSeconds;
    uint64_t peakBytes;
    Processes::Traffic traffic;
};

struct ProcessGroup
{
    uint32_t flag = 1;
    std::optional<OpenMpi> mpi;
    bool canSplit = false;
    bool isBroken = false; ///< Whether the last exchange is over.
    double exchangeSeconds = 0;
    Processes::Traffic traffic;
} g_group;

/// Throws the error of the first of @p messages that has one, if any has.
void
ThrowFirstError(const std::vector<OpenMpi::Message>& messages)
{
    for (const auto& [kind, bytes] : messages)
    {
        std::string_view text = bytes;
        if (kind == LEAVING && Unpack<Farewell>(text).isError)
        {
            throw InputError(std::string(text));
        }
    }
}

std::vector<std::string>
ExchangeAt(ProcessStep step, const std::vector<std::string_view>& outgoing)
{
    if (!g_group.mpi)
    {
        return {std::string(outgoing[0])};
    }
    if (g_group.isBroken)
    {
        throw std::logic_error("the other processes have ended");
    }
    const double before = GetCpuSeconds();
    std::vector<OpenMpi::Message> messages = g_group.mpi->Exchange(step, outgoing);
    g_group.exchangeSeconds += GetCpuSeconds() - before;
    std::vector<std::string> incoming;
    incoming.reserve(messages.size());
    g_group.isBroken = step == LEAVING ||
                       std::any_of(messages.begin(), messages.end(), [step](const auto& message) {
                           return message.kind != step;
                       });
    ThrowFirstError(messages);
    for (OpenMpi::Message& message : messages)
    {
        if (std::string_view text = message.bytes; message.kind == LEAVING && step != LEAVING)
        {
            Unpack<Farewell>(text);
            if (!text.empty())
            {
                throw CheckError(std::string(text));
            }
        }
    }
    for (OpenMpi::Message& message : messages)
    {
        if (message.kind != step && step != LEAVING)
        {
            throw std::logic_error("the processes are out of step");
        }
        incoming.push_back(message.kind == step ? std::move(message.bytes) : "");
    }
    return incoming;
}

std::string
DescribeException(const std::exception_ptr& error)
{
    try
    {
        std::rethrow_exception(error);
    }
    catch (const InputError& thrown)
    {
        return thrown.what();
    }
    catch (const std::bad_alloc&)
    {
        return Concat("process ", Processes::GetRank(), " is out of memory");
    }
    catch (const std::exception& thrown)
    {
        return Concat("internal fault in process ", Processes::GetRank(), ": ", thrown.what());
    }
}

/// @return Whether other processes would not find at @p path what this one does.
bool
IsPipe(const std::string& path)
{
    std::error_code absent;
    return path == "/dev/stdin" || StartsWith(path, "/dev/fd/") ||
           StartsWith(path, "/proc/self/fd/") || std::filesystem::is_fifo(path, absent);
}

std::string
DescribePipe(const std::string& what)
{
    return Concat("--processes cannot go with ",
                  what,
                  ", since only one process could read it; save it as a file");
}

} // namespace

void
Processes::AddFlag(Flags& flags)
{
    g_group.canSplit = true;
    flags.Add("processes", "Split the simulation by racks over this many processes", g_group.flag)
        .Range(1, MOST_PROCESSES)
        .Transient();
}

uint32_t
Processes::GetCount()
{
    return g_group.mpi ? g_group.mpi->GetCount() : 1;
}

uint32_t
Processes::GetRank()
{
    return g_group.mpi ? g_group.mpi->GetRank() : 0;
}

Processes::Traffic&
Processes::GetTraffic()
{
    return g_group.traffic;
}

bool
Processes::CanSplit()
{
    return g_group.canSplit;
}

void
Processes::Refuse(const std::string& what, const std::string& reason)
{
    g_group.canSplit = false;
    if (GetCount() > 1)
    {
        throw InputError(Concat("--processes cannot go with ", what, ", since ", reason));
    }
}

std::vector<std::string>
Processes::Exchange(const std::vector<std::string>& outgoing)
{
    return ExchangeAt(EXCHANGING, {outgoing.begin(), outgoing.end()});
}

std::vector<std::string>
Processes::Gather(const std::string& own)
{
    return ExchangeAt(GATHERING, std::vector<std::string_view>(GetCount(), own));
}

std::string
Processes::First(const std::string& own)
{
    for (std::string& text : Gather(own))
    {
        if (!text.empty())
        {
            return std::move(text);
        }
    }
    return "";
}

uint32_t
TakeProcessesFlag()
{
    return std::exchange(g_group.flag, 1);
}

void
JoinProcesses(uint32_t count, const std::string& parameters)
{
    if (const uint32_t started = g_group.mpi.emplace().GetCount(); started != count)
    {
        throw InputError(Concat("--processes is ", count, ", but ", started, " were started"));
    }
    for (const std::string& others : Processes::Gather(parameters))
    {
        if (others != parameters)
        {
            throw InputError("--processes: all must be started with the same flags");
        }
    }
}

void
RefusePipes(const std::vector<std::string>& words)
{
    for (const std::string& word : words)
    {
        if (IsPipe(word.substr(word.find('=') + 1)))
        {
            throw InputError(DescribePipe(word));
        }
    }
}

void
CompareFilesRead()
{
    std::string own; // Paths and their digests, each with a NUL after it.
    for (const std::string& path : TakeFilesRead())
    {
        if (IsPipe(path))
        {
            throw InputError(DescribePipe(path));
        }
        std::error_code absent;
        if (!StartsWith(path, "/proc/") && std::filesystem::is_regular_file(path, absent))
        {
            own += path + '\0' + DigestFile(path) + '\0';
        }
    }
    std::map<std::string, std::string> digests;
    for (const std::string& list : Processes::Gather(own))
    {
        const std::vector<std::string> fields = Split(list, '\0');
        for (std::size_t index = 0; index + 1 < fields.size(); index += 2)
        {
            const std::string& digest = fields[index + 1];
            if (digests.emplace(fields[index], digest).first->second != digest)
            {
                throw InputError(fields[index],
                                 0,
                                 "differs between the processes; give each machine the same file");
            }
        }
    }
}

Document
LeaveProcesses(std::exception_ptr& error, std::string& failure)
{
    Document processes = Document::List();
    if (!g_group.mpi)
    {
        return processes;
    }
    const Farewell own{error != nullptr,
                       GetCpuSeconds(),
                       g_group.exchangeSeconds,
                       GetPeakMemoryBytes(),
                       g_group.traffic};
    std::string bytes;
    Pack(bytes, &own);
    bytes += error ? DescribeException(error) : failure;
    try
    {
        const std::vector<std::string_view> toEach(Processes::GetCount(), bytes);
        for (std::string_view text :
             g_group.isBroken ? std::vector<std::string>() : ExchangeAt(LEAVING, toEach))
        {
            if (text.empty() && failure.empty())
            {
                throw std::logic_error("the processes are out of step");
            }
            if (!text.empty())
            {
                const auto other = Unpack<Farewell>(text);
                failure = failure.empty() ? text : failure;
                processes.Append(Document::Map({{"cpu_s", other.cpuSeconds},
                                                {"exchange_cpu_s", other.exchangeSeconds},
                                                {"peak_rss_bytes", other.peakBytes},
                                                {"windows", other.traffic.windows},
                                                {"sent_frames", other.traffic.frames},
                                                {"sent_bytes", other.traffic.bytes}}));
            }
        }
    }
    catch (...)
    {
        error = error ? error : std::current_exception();
    }
    g_group.mpi->Finalize();
    return processes;
}

} // namespace ns3::innet
