// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-local.h"

#include "ns3/innet-error.h"
#include "ns3/innet-process.h"
#include "ns3/innet-progress-bar.h"
#include "ns3/innet-read-log.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <list>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ns3::innet::sweep
{

namespace
{

using Clock = std::chrono::steady_clock;

/// The runs under way. Signals are held back while it lives, and taken only in Wait.
class Pool
{
  public:
    explicit Pool(Store& store)
        : m_store(store)
    {
        std::signal(SIGCHLD, SIG_DFL);
        sigemptyset(&m_signals);
        for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP})
        {
            // One that is ignored, as under nohup, stays so.
            struct sigaction action = {};
            if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            {
                sigaddset(&m_signals, signal);
            }
        }
        sigprocmask(SIG_BLOCK, &m_signals, &m_earlierMask);
    }

    ~Pool()
    {
        for (const Child& child : m_children)
        {
            kill(child.pid, SIGKILL);
            waitpid(child.pid, nullptr, 0);
            m_store.Abandon(child.run);
        }
        sigprocmask(SIG_SETMASK, &m_earlierMask, nullptr);
    }

    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;

    std::size_t GetSize() const
    {
        return m_children.size();
    }

    void Start(const GridRun& run)
    {
        m_store.Prepare(run);
        const Clock::time_point start = Clock::now();
        std::vector<std::string> words = {m_store.GetJob().buildFiles.at(0)};
        words.insert(words.end(), run.flags.begin(), run.flags.end());
        words.insert(words.end(), {"--force", "--out=" + m_store.GetPath(run)});
        ProcessOptions options;
        options.environment = {
            {READ_LOG_VARIABLE, std::filesystem::absolute(m_store.GetReadLogPath(run))}};
        const pid_t pid =
            StartProcess(words, options, {"/dev/null", "/dev/null", m_store.GetErrorPath(run)});
        m_children.push_back({pid, run, start, false});
    }

    /// Sleeps until a run ends or is overdue, and records the ended. @return A signal to stop, or
    /// 0.
    int Wait()
    {
        double seconds = 1;
        const double limit = m_store.GetJob().timeoutSeconds;
        for (Child& child : m_children)
        {
            const double left = limit > 0 && !child.overdue ? limit - child.GetAge() : seconds;
            child.overdue = child.overdue || (left <= 0 && kill(child.pid, SIGKILL) == 0);
            seconds = std::clamp(left, 0.0, seconds);
        }
        const timespec patience = {0, static_cast<long>(seconds * 0.999e9)};
        const int signal = sigtimedwait(&m_signals, nullptr, &patience);
        Reap();
        return signal > 0 && signal != SIGCHLD ? signal : 0;
    }

  private:
    struct Child
    {
        pid_t pid;
        GridRun run;
        Clock::time_point start;
        bool overdue;

        double GetAge() const
        {
            return std::chrono::duration<double>(Clock::now() - start).count();
        }
    };

    void Reap()
    {
        for (auto next = m_children.begin(); next != m_children.end();)
        {
            int status = 0;
            if (waitpid(next->pid, &status, WNOHANG) != next->pid)
            {
                ++next;
                continue;
            }
            const Child child = std::move(*next);
            next = m_children.erase(next);
            Outcome outcome =
                m_store.Interpret(child.run,
                                  WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
            if (child.overdue && WIFSIGNALED(status))
            {
                outcome = {
                    Status::TIMEOUT,
                    Concat("stopped after --run-timeout, ", m_store.GetJob().timeoutSeconds, " s")};
            }
            try
            {
                m_store.Record(child.run, outcome, child.GetAge());
            }
            catch (const InputError&)
            {
                m_store.Abandon(child.run);
                throw;
            }
        }
    }

    Store& m_store;
    std::list<Child> m_children;
    sigset_t m_signals = {};
    sigset_t m_earlierMask = {};
};

} // namespace

unsigned
CountCores()
{
    cpu_set_t cores;
    const bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
    return std::max<long>(known ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN), 1);
}

int
RunLocally(const Grid& grid,
           const std::vector<std::size_t>& pending,
           Store& store,
           unsigned parallel)
{
    ProgressBar progress(grid.GetScenario());
    Pool pool(store);
    for (std::size_t started = 0; started < pending.size() || pool.GetSize() > 0;)
    {
        while (started < pending.size() && pool.GetSize() < parallel)
        {
            pool.Start(grid.GetRun(pending[started++]));
        }
        if (const int signal = pool.Wait())
        {
            return signal;
        }
        progress.Update(static_cast<double>(started - pool.GetSize()) / pending.size());
    }
    return 0;
}

} // namespace ns3::innet::sweep
