// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-folder.h"

#include "sweep-tables.h"

#include "ns3/innet-error.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-output-folder.h"
#include "ns3/innet-text.h"
#include "ns3/report-page.h"
#include "ns3/report-sweep.h"

#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <set>
#include <sys/file.h>
#include <unistd.h>

namespace ns3::innet::sweep
{

namespace fs = std::filesystem;

namespace
{

constexpr const char* DESCRIPTION = "sweep.json";
constexpr const char* FOLDER_INFIX = "-sweep-";

/// @return Each N for which there is a results/PREFIXN.
std::set<uint64_t>
ListNumbers(const std::string& prefix)
{
    std::set<uint64_t> numbers;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator("results", absent))
    {
        const std::string name = entry.path().filename();
        if (StartsWith(name, prefix))
        {
            numbers.insert(std::strtoull(&name[prefix.size()], nullptr, 10));
        }
    }
    return numbers;
}

bool
HoldsPartOf(const std::string& folder, const Grid& grid)
{
    try
    {
        return grid.Contains(Grid(ReadJsonFile(folder + "/" + DESCRIPTION)));
    }
    catch (const InputError&)
    {
        return false; // It is no sweep.
    }
}

} // namespace

Survey
SurveyRuns(const Grid& grid, Store& store)
{
    Survey survey;
    for (std::size_t i = 0; i < grid.CountRuns(); ++i)
    {
        const Outcome outcome = store.Inspect(grid.GetRun(i));
        if (!outcome.IsFinal())
        {
            survey.pending.push_back(i);
            survey.unattempted += outcome.status >= Status::LOST ? 1 : 0;
        }
        if (outcome.status == Status::STALE)
        {
            ++survey.stale;
            survey.change = outcome.message;
        }
    }
    return survey;
}

std::string
FindFolder(const Grid& grid, Job job, bool force)
{
    const std::string prefix = grid.GetScenario() + FOLDER_INFIX;
    const std::set<uint64_t> numbers = ListNumbers(prefix);
    std::string notice;
    for (auto number = numbers.rbegin(); number != numbers.rend(); ++number)
    {
        job.folder = Concat("results/", prefix, *number);
        if (HoldsPartOf(job.folder, grid))
        {
            Store store(job);
            const Survey survey = SurveyRuns(grid, store);
            if (survey.stale == 0 || force)
            {
                return job.folder;
            }
            notice =
                notice.empty()
                    ? Concat("notice: ", job.folder, " is not reused, since ", survey.change, '\n')
                    : notice;
        }
    }
    std::fputs(notice.c_str(), stderr);
    return "";
}

std::string
CreateFolder(const Grid& grid)
{
    const std::string prefix = grid.GetScenario() + FOLDER_INFIX;
    const std::set<uint64_t> numbers = ListNumbers(prefix);
    fs::create_directories("results");
    for (uint64_t number = numbers.empty() ? 1 : *numbers.rbegin() + 1;; ++number)
    {
        // This succeeds for only one of the sweeps that start together.
        if (std::string path = Concat("results/", prefix, number); fs::create_directory(path))
        {
            return path;
        }
    }
}

SweepFolder::SweepFolder(std::string path, Document description, bool force)
    : m_path(std::move(path)),
      m_description(std::move(description))
{
    if (!force)
    {
        RefuseOtherResults();
    }
    std::error_code error;
    fs::create_directories(m_path + "/runs", error);
    m_lock = open((m_path + "/runs/.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (m_lock < 0)
    {
        throw InputError(Concat("--out: cannot write to ",
                                Quote(m_path),
                                ": ",
                                error ? error.message() : std::strerror(errno)));
    }
    // Some network file systems have no locks; only a lock that is held stops us.
    if (flock(m_lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    {
        close(m_lock);
        throw InputError("--out: " + Quote(m_path) + " is in use by another sweep");
    }
}

SweepFolder::~SweepFolder()
{
    close(m_lock);
}

void
SweepFolder::RefuseOtherResults() const
{
    const fs::path folder = m_path;
    const auto refuse = [this](const std::string& what) {
        throw InputError(Concat("--out: ",
                                Quote(m_path),
                                " already holds ",
                                what,
                                "; choose another folder, or add --force to replace it"));
    };
    if (fs::exists(folder / DESCRIPTION))
    {
        const Document earlier = ReadJsonFile(folder / DESCRIPTION);
        earlier.RequireFormat(1);
        if (earlier.At("scenario").AsText() != m_description.At("scenario").AsText())
        {
            refuse("a sweep of " + Quote(earlier.At("scenario").AsText()));
        }
        return;
    }
    for (const char* name : {"summary.json", "results.csv", "summary.csv", "report.html"})
    {
        if (fs::exists(folder / name))
        {
            refuse(name);
        }
    }
}

void
SweepFolder::Begin() const
{
    WriteFileAtomically(m_path + "/" + DESCRIPTION, m_description.ToJson());
    for (const char* name : {"/results.csv", "/summary.csv", "/report.html"})
    {
        fs::remove(m_path + name);
    }
}

void
SweepFolder::Publish(const Tables& tables) const
{
    OutputFolder folder(m_path, "", true);
    tables.WriteResults(folder.Stage("results.csv"));
    tables.WriteSummary(folder.Stage("summary.csv"));
    folder.Commit();
    Document description = m_description;
    description.Set("headlines", tables.GetHeadlines());
    description.Set("notices", Document::ListOf(tables.GetNotices()));
    WriteFileAtomically(m_path + "/" + DESCRIPTION, description.ToJson());
    report::Page page(folder);
    report::ReportSweep(m_path, page);
    page.Commit();
}

} // namespace ns3::innet::sweep
