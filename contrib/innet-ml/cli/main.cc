// SPDX-License-Identifier: GPL-2.0-only

// The innet tool: `list` and `run`, and the way to the commands that are programs of their own.

#include "innet-version.inc"

#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-log.h"
#include "ns3/innet-process.h"
#include "ns3/innet-run-page.h"
#include "ns3/innet-run-watch.h"
#include "ns3/innet-text.h"

#include <csignal>
#include <cstdio>
#include <filesystem>

using namespace ns3::innet;

namespace
{

using Words = std::vector<std::string>;

/// Name, arguments and purpose of each command.
const std::vector<Words>&
GetCommands()
{
    static const std::vector<Words> commands = {
        {"list", "", "list the scenarios"},
        {"run", "SCENARIO [flags]", "run one simulation: a name, scratch/FILE.cc or a path"},
        {"sweep", "SCENARIO [flags]", "run every combination of lists and ranges of flags"},
        {"report", "DIR...", "write report.html for runs or a sweep"},
        {"check", "WHAT [flags]", "tell whether a switch program fits a target"},
        {"compile", "FILE", "compile a trained model or a NESOI source for switches"},
        {"export", "SCENARIO [flags]", "write the design for a real target"},
        {"calibrate", "[flags]", "fit a device profile to measurements"},
        {"validate", "[SYSTEM]", "compare the models with published figures"},
        {"python", "SCRIPT.py", "run Python with the package innet"},
        {"test", "[SUITE]", "run the tests (in a checkout)"},
        {"bench", "[NAME]", "measure the simulator's speed (in a checkout)"},
    };
    return commands;
}

void
PrintUsage(std::FILE* stream)
{
    std::fprintf(stream,
                 "Usage: innet COMMAND ...\n\n%s\nEach command and scenario takes --help, --quiet "
                 "(errors only) and\n--verbose (files and programs too).\n",
                 FormatColumns(GetCommands()).c_str());
}

int
List()
{
    std::vector<Words> rows;
    for (const ScenarioInfo& scenario : ListScenarios())
    {
        rows.push_back({scenario.name, scenario.description});
    }
    std::fputs(FormatColumns(rows, "").c_str(), stdout);
    return EXIT_DONE;
}

int
Run(Words words)
{
    if (words.empty() || StartsWith(words[0], "-"))
    {
        if (!AsksForHelp(words))
        {
            throw InputError("run needs a scenario first; `innet list` names them");
        }
        std::puts("Usage: innet run SCENARIO [flags]; `innet run SCENARIO --help` lists them.\n");
        return List();
    }
    TakeLogFlags(words, true); // The scenario gets them too.
    words[0] = LocateScenario(words[0]);
    ProcessOptions options;
    options.capture = false;
    if (!AsksForHelp(words))
    {
        options.environment = {{REPORTER_VARIABLE, LocateProgram("innet-report")}};
    }
    const RunWatch watch;
    options.environment.push_back(watch.GetVariable());
    const int status = RunProcess(words, options).status;
    if (status > 128)
    {
        watch.TidyUp();
    }
    if (status > 128 && status != 128 + SIGPIPE)
    {
        LogError(Concat("the run was ended by signal ", status - 128));
    }
    return status;
}

/// Becomes the python3 on PATH, which finds the package that lies beside this program.
[[noreturn]] void
RunPython(Words words)
{
    const auto package = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "python";
    const std::string others = GetEnvironment("PYTHONPATH");
    setenv("PYTHONPATH", Concat(package.string(), others.empty() ? "" : ":", others).c_str(), 1);
    words[0] = "python3";
    ReplaceProcess(words);
}

int
Dispatch(Words words)
{
    // --quiet and --verbose may also come before the command or its scenario.
    for (std::size_t at = 0; at < 2 && at + 1 < words.size(); ++at)
    {
        if ((words[at] == "--quiet" || words[at] == "--verbose") && !StartsWith(words[at + 1], "-"))
        {
            std::swap(words[at], words[at + 1]);
        }
    }
    if (words.size() == 2 && words[0] == "help")
    {
        words = {words[1], "--help"};
    }
    if (words.empty() || words[0] == "help" || AsksForHelp({words[0]}))
    {
        PrintUsage(words.empty() ? stderr : stdout);
        return words.empty() ? EXIT_BAD_INPUT : EXIT_DONE;
    }
    const std::string command = words[0];
    if (command == "--version")
    {
        std::printf("innet-ml %s, on ns-3 %s\n", INNET_VERSION, INNET_NS3_VERSION);
        return EXIT_DONE;
    }
    if (command == "list")
    {
        words = TakeLogFlags(words);
        if (words.size() > 1 && !AsksForHelp(words))
        {
            throw InputError("list takes nothing more, and got " + Quote(words[1]));
        }
        return List();
    }
    if (command == "run")
    {
        return Run({words.begin() + 1, words.end()});
    }
    if (command == "python")
    {
        RunPython(words);
    }
    if (command == "test" || command == "bench")
    {
        throw InputError(command + " runs only in a checkout, as ./innet " + command);
    }
    Words names;
    for (const Words& known : GetCommands())
    {
        if (known[0] == command)
        {
            words[0] = LocateProgram("innet-" + command);
            ReplaceProcess(words);
        }
        names.push_back(known[0]);
    }
    for (const ScenarioInfo& scenario : ListScenarios())
    {
        if (scenario.name == command)
        {
            throw InputError(Concat(command, " is a scenario: innet run ", command));
        }
    }
    const std::string hint = Suggest(command, names);
    throw InputError("unknown command " + Quote(command) +
                     (hint.empty() ? "; `innet --help` lists them" : hint));
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Dispatch({argv + 1, argv + argc}); });
}
