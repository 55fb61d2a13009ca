// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-options.h"

#include "sweep-values.h"

#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::sweep
{

namespace
{

using Words = std::vector<std::string>;

constexpr const char* USAGE = R"(Usage: innet sweep SCENARIO [flags] [-- flags]

Runs every combination of the values given for the scenario's flags and ns-3 attributes:
    --workers=2,4,8           a list; \, is a comma inside a value
    --loss=0:0.01:0.002       a range with a step
    --rate=10Gbps:80Gbps:x2   a range with a factor
It writes results.csv, summary.csv and report.html. The same command again, or one with a wider
grid, makes only the missing runs. Flags after -- are the scenario's, whatever their names.
)";

/// The sweep's own flags, and the texts that become options once they are read.
struct OwnFlags
{
    explicit OwnFlags(Options& o)
    {
        flags.Add("runs", "Seeds for each point, counted from --RngRun", o.runs).Range(1, MAX_RUNS);
        flags.Add("parallel", "Runs at once; auto is one a core, or no limit on Slurm", parallel)
            .Range(1, 4096);
        flags.Add("run-timeout",
                  "Stop a run after this wall time, such as 10min; 0 for never",
                  timeout);
        flags.Add("out", "The sweep's folder; results/SCENARIO-sweep-N if empty", o.out);
        flags.Add("force",
                  "Replace results of another grid, another build or changed input files",
                  o.force);
        flags.Add("dry-run", "Print each run's flags, and run nothing", o.dryRun);
        flags.Add("collect",
                  "Write the tables from the runs there are, and run nothing",
                  o.collect);
        flags.AddChoice("executor", "Where runs go", executor, {"local", "slurm"});
        flags.Add("partition", "Slurm: the partition", o.slurm.partition);
        flags.Add("account", "Slurm: the account", o.slurm.account);
        flags.Add("time", "Slurm: the time limit of one task, as sbatch takes it", o.slurm.time);
        flags.Add("sbatch", "Slurm: more words for sbatch, quoted as for a shell", sbatch);
        flags.Add("runs-per-task", "Slurm: auto is as few as fit one array", runsPerTask)
            .Range(1, MAX_RUNS);
        flags.Add("detach", "Slurm: submit and leave; the same command collects", o.detach);
    }

    Flags flags;
    std::optional<uint32_t> parallel;
    std::optional<uint32_t> runsPerTask;
    std::string sbatch;
    std::string timeout = "0";
    std::string executor = "local";
};

/// A wall time without a unit is in seconds.
double
ParseSeconds(const std::string& text)
{
    return static_cast<double>(ParseDuration(TryParseReal(text) ? text + "s" : text)) / SECOND;
}

/// Splits at blanks, and reads quotes and backslashes as a shell does. Nothing is expanded.
Words
SplitQuoted(const std::string& text)
{
    Words words;
    char quote = 0;
    bool inWord = false;
    for (std::size_t i = 0; i < text.size(); ++i)
    {
        const char c = text[i];
        if (quote == 0 && (c == ' ' || c == '\t' || c == '\n'))
        {
            inWord = false;
            continue;
        }
        std::string& word = std::exchange(inWord, true) ? words.back() : words.emplace_back();
        const bool escapes =
            c == '\\' && i + 1 < text.size() &&
            (quote == 0 || (quote == '"' && text.find_first_of("\"\\$`", i + 1) == i + 1));
        if (quote == 0 ? c == '"' || c == '\'' : c == quote)
        {
            quote = quote == 0 ? c : '\0';
        }
        else
        {
            word += escapes ? text[++i] : c;
        }
    }
    if (quote != 0)
    {
        throw InputError(Concat("--sbatch: a ", quote, " is not closed in ", Quote(text)));
    }
    return words;
}

} // namespace

Words
Options::GetCommand() const
{
    Words words = {"./innet", "sweep", scenario};
    if (runs > 1)
    {
        words.push_back(Concat("--runs=", runs));
    }
    if (timeoutSeconds > 0)
    {
        words.push_back(Concat("--run-timeout=", timeoutSeconds, 's'));
    }
    Options unused;
    OwnFlags own(unused);
    if (std::any_of(flags.begin(), flags.end(), [&own](const std::string& flag) {
            return StartsWith(flag, "--") &&
                   own.flags.Find(flag.substr(2, flag.find('=') - 2)) != nullptr;
        }))
    {
        words.emplace_back("--");
    }
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
}

Options
ParseOptions(const Words& words)
{
    if (words.empty() || StartsWith(words[0], "-"))
    {
        throw InputError("sweep needs a scenario first; `innet list` names them");
    }
    Options options;
    OwnFlags own(options);
    const auto divider = std::find(words.begin(), words.end(), "--");
    options.scenario = words[0];
    options.flags = own.flags.ParseKnown({words.begin() + 1, divider});
    options.flags.insert(options.flags.end(),
                         divider + (divider == words.end() ? 0 : 1),
                         words.end());
    options.parallel = options.slurm.parallel = own.parallel.value_or(0);
    options.slurm.runsPerTask = own.runsPerTask.value_or(0);
    options.timeoutSeconds =
        WithContext("--run-timeout", [&own] { return ParseSeconds(own.timeout); });
    options.slurm.extra = SplitQuoted(own.sbatch);
    options.useSlurm = own.executor == "slurm";
    for (const char* name : {"partition", "account", "time", "sbatch", "runs-per-task", "detach"})
    {
        if (!options.useSlurm && own.flags.IsChanged(name))
        {
            throw InputError(
                Concat("--",
                       name,
                       " needs --executor=slurm; a scenario's flag of that name goes after --"));
        }
    }
    return options;
}

std::string
FormatHelp()
{
    Options defaults;
    return Concat(USAGE,
                  "A sweep has at most ",
                  MAX_RUNS,
                  " runs.\n\n",
                  OwnFlags(defaults).flags.FormatHelp());
}

} // namespace ns3::innet::sweep
