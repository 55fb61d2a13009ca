// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-folder.h"

#include "sweep-tables.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-disk.h"
#include "ns3/innet-file-record.h"
#include "ns3/innet-log.h"
#include "ns3/innet-text.h"
#include "ns3/report-page.h"
#include "ns3/report-sweep.h"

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
constexpr const char* RESULTS = "results.csv";
constexpr const char* SUMMARY = "summary.csv";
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
        OutputFolder::Recover(folder);
        return grid.Contains(Grid(ReadJsonFile(folder + "/" + DESCRIPTION)));
    }
    catch (const InputError&)
    {
        return false; // It is no sweep.
    }
}

/// @return How many finished runs of an earlier sweep in the store's folder @p grid lacks.
std::size_t
CountDropped(const Grid& earlier, const Grid& grid, Store& store)
{
    std::set<std::string> finished;
    for (std::size_t i = 0; i < earlier.CountRuns(); ++i)
    {
        const GridRun run = earlier.GetRun(i);
        if (const Outcome outcome = store.Inspect(run);
            outcome.IsFinal() || outcome.status == Status::STALE)
        {
            finished.insert("runs/" + run.key);
        }
    }
    // A row outlives its run's folder, which the user may have removed to save space.
    if (const std::string path = store.GetJob().folder + "/" + RESULTS; fs::exists(path))
    {
        for (CsvReader csv(path, {"RngRun", "status", "folder"}); csv.Next();)
        {
            for (const Status status :
                 {Status::OK, Status::FAILED, Status::DOES_NOT_FIT, Status::TIMEOUT})
            {
                if (csv.GetText(csv.GetColumn("status")) == ToString(status))
                {
                    finished.insert(csv.GetText(csv.GetColumn("folder")));
                }
            }
        }
    }
    for (std::size_t i = 0; i < grid.CountRuns(); ++i)
    {
        finished.erase("runs/" + grid.GetRun(i).key);
    }
    return finished.size();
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
                notice.empty() ? job.folder + " is not reused, since " + survey.change : notice;
        }
    }
    if (!notice.empty())
    {
        LogNotice(notice);
    }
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

SweepFolder::SweepFolder(const Grid& grid,
                         Store& store,
                         const std::vector<std::string>& command,
                         bool force)
    : m_folder(store.GetJob().folder, "", force),
      m_description(grid.Describe())
{
    m_description.Set("command", Document::ListOf(command));
    m_description.Set("release", store.GetJob().release);
    if (!force)
    {
        RefuseOtherResults(grid, store);
    }
    m_folder.AllowUpdate();
    const std::string& path = m_folder.GetPath();
    CreateFolders(path + "/runs");
    m_lock = open((path + "/runs/.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (m_lock < 0)
    {
        throw WriteError(path + "/runs");
    }
    // Some network file systems have no locks; only a lock that is held stops us.
    if (flock(m_lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    {
        close(m_lock);
        throw InputError("--out: " + Quote(path) + " is in use by another sweep");
    }
}

SweepFolder::~SweepFolder()
{
    // A sweep that never began leaves nothing.
    const std::string& path = m_folder.GetPath();
    if (access((path + "/" + DESCRIPTION).c_str(), F_OK) != 0)
    {
        unlink((path + "/runs/.lock").c_str());
        rmdir((path + "/runs").c_str());
    }
    close(m_lock);
}

void
SweepFolder::RefuseOtherResults(const Grid& grid, Store& store)
{
    const std::string& path = m_folder.GetPath();
    const bool resumes = fs::exists(path + "/" + DESCRIPTION);
    if (resumes)
    {
        m_folder.AllowUpdate();
    }
    for (const char* name : {resumes ? DESCRIPTION : "summary.json", RESULTS, SUMMARY, REPORT_PAGE})
    {
        m_folder.CheckFree(name);
    }
    if (!resumes)
    {
        return;
    }
    const Grid earlier(ReadJsonFile(path + "/" + DESCRIPTION));
    const bool alike = earlier.GetScenario() == grid.GetScenario();
    const std::size_t dropped = alike ? CountDropped(earlier, grid, store) : 0;
    if (!alike || dropped > 0)
    {
        throw InputError(
            Concat("--out: ",
                   Quote(path),
                   " already holds ",
                   alike ? Concat("a sweep with ", dropped, " finished runs that this one lacks")
                         : "a sweep of " + Quote(earlier.GetScenario()),
                   "; choose another folder, or add --force to replace its tables"));
    }
}

bool
SweepFolder::HasTables() const
{
    const std::string& path = m_folder.GetPath();
    return fs::exists(path + "/" + DESCRIPTION) && fs::exists(path + "/" + RESULTS);
}

void
SweepFolder::Begin()
{
    if (!HasTables())
    {
        m_folder.Write(DESCRIPTION, m_description.ToJson());
        m_folder.Commit(DESCRIPTION);
    }
}

void
SweepFolder::Publish(const Tables& tables)
{
    tables.WriteResults(m_folder.Stage(RESULTS));
    tables.WriteSummary(m_folder.Stage(SUMMARY));
    Document description = m_description;
    description.Set("headlines", tables.GetHeadlines());
    description.Set("notices", Document::ListOf(tables.GetNotices()));
    m_folder.Write(DESCRIPTION, description.ToJson());
    m_folder.Close(DESCRIPTION);
    report::Page page(m_folder.GetStaging());
    report::ReportSweep(m_folder.GetStaging(), page);
    page.Finish();
    m_folder.Commit(REPORT_PAGE);
}

} // namespace ns3::innet::sweep
