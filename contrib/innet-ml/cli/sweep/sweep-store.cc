// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-store.h"

#include "innet-version.inc"

#include "ns3/innet-disk.h"
#include "ns3/innet-file-record.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-output-folder.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

namespace ns3::innet::sweep
{

namespace fs = std::filesystem;

namespace
{

constexpr std::array<const char*, 9> STATUS_NAMES =
    {"ok", "failed", "does-not-fit", "timeout", "error", "crashed", "lost", "missing", "stale"};
constexpr const char* OUTCOME = "/outcome.json";
constexpr long MAX_MESSAGE_BYTES = 4096;

std::string
DigestBuild(const std::vector<std::string>& files, FileDigests& digests)
{
    std::string all;
    for (const std::string& file : files)
    {
        all += digests.Get(file);
    }
    return DigestText(all);
}

/// @return On one line: a program's last error, or else the last thing that it said.
std::string
ReadLastError(const std::string& path)
{
    std::string tail(MAX_MESSAGE_BYTES, '\0');
    std::FILE* file = std::fopen(path.c_str(), "rbe");
    if (file == nullptr)
    {
        return "";
    }
    std::fseek(file, -MAX_MESSAGE_BYTES, SEEK_END); // A shorter file is read from its start.
    tail.resize(std::fread(tail.data(), 1, tail.size(), file));
    std::fclose(file);
    tail = Concat('\n', Trim(tail));
    const std::size_t error = tail.rfind("\nerror: ");
    return Join(SplitWords(tail.substr(error == std::string::npos ? tail.rfind('\n') : error + 8)),
                " ");
}

/// @return The size of each file that a run says it wrote.
Document
MeasureFiles(const std::string& folder)
{
    Document sizes = Document::Map({{"summary.json", fs::file_size(folder + "/summary.json")}});
    const Document summary = ReadJsonFile(folder + "/summary.json");
    for (const Document& name : summary.GetItems("files"))
    {
        sizes.Set(name.AsText(), fs::file_size(folder + "/" + name.AsText()));
    }
    return sizes;
}

bool
AreWhole(const std::string& folder, const Document& sizes)
{
    const auto& files = sizes.GetMembers();
    return std::all_of(files.begin(), files.end(), [&folder](const Document::Member& file) {
        std::error_code absent;
        return fs::file_size(folder + "/" + file.first, absent) == file.second.AsUnsigned();
    });
}

bool
WasWrittenWithin(const std::string& path, double seconds)
{
    std::error_code absent;
    const auto written = fs::last_write_time(path, absent);
    if (absent || !fs::is_regular_file(path))
    {
        return false;
    }
    const std::chrono::duration<double> age = fs::file_time_type::clock::now() - written;
    return age.count() >= 0 && age.count() < seconds;
}

std::string
ReadRelease(const std::string& run)
{
    const std::string summary = run + "/summary.json";
    return fs::exists(summary) ? ReadJsonFile(summary).At("host").At("innet_version").AsText()
                               : INNET_VERSION;
}

} // namespace

void
AdoptEarlierRelease(Job& job)
{
    for (const auto& entry : fs::directory_iterator(job.folder + "/runs"))
    {
        const std::string run = entry.path();
        try
        {
            const std::string build = ReadJsonFile(run + OUTCOME).At("build").AsText();
            if (fs::exists(run + "/summary.json"))
            {
                job.release = ReadRelease(run);
                job.build = job.release == INNET_VERSION ? job.build : build;
                return;
            }
        }
        catch (const InputError&)
        {
            continue; // An unfinished or damaged run tells nothing.
        }
    }
}

std::string
ToString(Status status)
{
    return STATUS_NAMES[static_cast<std::size_t>(status)];
}

bool
Outcome::IsFinal() const
{
    return status <= Status::TIMEOUT;
}

bool
Outcome::HasResults() const
{
    return status <= Status::FAILED;
}

bool
Outcome::CouldNotWrite() const
{
    return status == Status::ERROR && (message.find(CANNOT_WRITE) != std::string::npos ||
                                       StartsWith(message, "--out: cannot write"));
}

Job
MakeJob(const std::string& program, double timeoutSeconds)
{
    Job job{"", ListBuildFiles(program), "", timeoutSeconds, INNET_VERSION};
    FileDigests digests;
    job.build = DigestBuild(job.buildFiles, digests);
    return job;
}

Store::Store(Job job)
    : m_job(std::move(job))
{
}

const Job&
Store::GetJob() const
{
    return m_job;
}

std::string
Store::GetPath(const GridRun& run) const
{
    return m_job.folder + "/runs/" + run.key;
}

std::string
Store::GetErrorPath(const GridRun& run) const
{
    return GetPath(run) + "/stderr.txt";
}

std::string
Store::GetReadLogPath(const GridRun& run) const
{
    return GetPath(run) + "/.reads";
}

std::string
Store::FindChange(const GridRun& run, const Document& record)
{
    if (record.At("build").AsText() != m_job.build)
    {
        const std::string release = ReadRelease(GetPath(run));
        return "the scenario's program is another build" +
               (release == INNET_VERSION ? ""
                                         : Concat(" (they are of release ",
                                                  release,
                                                  ", and this is " INNET_VERSION ")"));
    }
    for (const auto& [path, digest] : record.At("inputs").GetMembers())
    {
        if (m_digests.Get(path) != digest.AsText())
        {
            return Quote(path) + " has changed";
        }
    }
    return "";
}

Outcome
Store::Inspect(const GridRun& run)
{
    const std::string folder = GetPath(run);
    Outcome missing{Status::MISSING, "not run yet"};
    try
    {
        if (!fs::exists(folder + OUTCOME))
        {
            return missing;
        }
        const Document record = ReadJsonFile(folder + OUTCOME);
        record.RequireFormat(1);
        const auto* name =
            std::find(STATUS_NAMES.begin(), STATUS_NAMES.end(), record.At("status").AsText());
        Outcome outcome{static_cast<Status>(name - STATUS_NAMES.begin()),
                        record.At("message").AsText()};
        if (name == STATUS_NAMES.end() || !AreWhole(folder, record.At("files")))
        {
            return missing;
        }
        if (const std::string change = FindChange(run, record); !change.empty())
        {
            return outcome.HasResults() ? Outcome{Status::STALE, change} : missing;
        }
        const bool moreTime =
            m_job.timeoutSeconds == 0 || m_job.timeoutSeconds > record.At("timeout_s").AsReal();
        return outcome.status == Status::TIMEOUT && moreTime ? missing : outcome;
    }
    catch (const InputError&)
    {
        return missing; // A damaged record is as good as none.
    }
}

void
Store::CheckBuild()
{
    if (DigestBuild(m_job.buildFiles, m_digests) != m_job.build)
    {
        throw InputError(m_job.buildFiles[0], 0, "was rebuilt during the sweep, which stops here");
    }
}

void
Store::Prepare(const GridRun& run)
{
    CheckBuild();
    OutputFolder::Recover(GetPath(run));
    Abandon(run);
    CreateFolders(GetPath(run));
    if (const std::string digest = DigestFile(GetPath(run) + "/summary.json"); !digest.empty())
    {
        m_replaced[run.key] = digest;
    }
}

Outcome
Store::Interpret(const GridRun& run, int exitStatus) const
{
    const std::string said = ReadLastError(GetErrorPath(run));
    // No two summaries are equal, as each holds the time that its run took.
    const std::string summary = DigestFile(GetPath(run) + "/summary.json");
    const auto earlier = m_replaced.find(run.key);
    const bool isNew =
        !summary.empty() && (earlier == m_replaced.end() || earlier->second != summary);
    if (exitStatus <= EXIT_CHECK_FAILED && isNew)
    {
        return exitStatus == EXIT_DONE ? Outcome{Status::OK, ""} : Outcome{Status::FAILED, said};
    }
    if (exitStatus == EXIT_BAD_INPUT)
    {
        if (said.empty())
        {
            return {Status::ERROR, Concat("even its message ", CANNOT_WRITE)};
        }
        const bool fit = said.find("does not fit: ") != std::string::npos;
        return {fit ? Status::DOES_NOT_FIT : Status::ERROR, said};
    }
    const int signal = exitStatus - 128;
    const std::string how = signal > 0
                                ? Concat("ended by signal ", signal, " (", strsignal(signal), ')')
                                : Concat("ended with status ", exitStatus, " and no results");
    const bool stopped = signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
    return {stopped ? Status::LOST : Status::CRASHED, how + (said.empty() ? "" : ": " + said)};
}

Document
Store::DigestInputs(const GridRun& run, double seconds)
{
    Document inputs = Document::Map();
    const auto add = [&](const std::string& path) {
        // There is no telling which content a run saw of a file that was saved meanwhile.
        inputs.Set(path, WasWrittenWithin(path, seconds) ? "unknown" : m_digests.Get(path));
    };
    std::for_each(run.inputs.begin(), run.inputs.end(), add);
    const std::string log = GetReadLogPath(run);
    for (const std::string& path : Split(fs::exists(log) ? ReadBinaryFile(log) : "", '\0'))
    {
        // A run also reads its own status, and temporary files that are gone by now.
        const bool own = StartsWith(path, "/proc/") || path.find(run.key) != std::string::npos;
        if (!own && fs::is_regular_file(path))
        {
            add(path);
        }
    }
    fs::remove(log);
    return inputs;
}

void
Store::Record(const GridRun& run, const Outcome& outcome, double seconds)
{
    const std::string folder = GetPath(run);
    CreateFolders(folder);
    if (outcome.IsFinal() && !outcome.HasResults() && fs::exists(folder + "/summary.json"))
    {
        // An earlier build's result would pass for this run's.
        OutputFolder earlier(folder, "", true);
        earlier.Close("summary.json");
        earlier.Commit(REPORT_PAGE);
    }
    if (std::error_code absent; fs::file_size(GetErrorPath(run), absent) == 0)
    {
        fs::remove(GetErrorPath(run));
    }
    const Document record =
        Document::Map({{"format", 1},
                       {"flags", Document::ListOf(run.flags)},
                       {"status", ToString(outcome.status)},
                       {"message", outcome.message},
                       {"timeout_s", m_job.timeoutSeconds},
                       {"build", m_job.build},
                       {"inputs", DigestInputs(run, seconds)},
                       {"files", outcome.HasResults() ? MeasureFiles(folder) : Document::Map()}});
    WriteFileAtomically(folder + OUTCOME, record.ToJson());
}

void
Store::Forget(const GridRun& run) const
{
    fs::remove(GetPath(run) + OUTCOME);
}

void
Store::Abandon(const GridRun& run) const
{
    std::error_code ignored;
    fs::remove_all(GetPath(run) + "/.partial", ignored);
    for (const std::string& path :
         {GetPath(run) + OUTCOME, GetErrorPath(run), GetReadLogPath(run), GetPath(run)})
    {
        fs::remove(path, ignored); // The folder goes only if it is empty.
    }
}

} // namespace ns3::innet::sweep
