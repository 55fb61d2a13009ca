// SPDX-License-Identifier: GPL-2.0-only

#include "p4-switches.h"

#include "p4-route-table.h"
#include "p4-state-tables.h"

#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/node.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-router.h"
#include "ns3/pisa-stf.h"

#include <filesystem>

namespace ns3::innet
{

namespace
{

constexpr std::string_view SWITCH_NAME = "{switch}";
constexpr int64_t FIRST_SWITCH_STREAM = 1000;

/// @return a file that a topology names: beside it, or one folder up as in the P4 tutorials
std::optional<std::string>
FindBeside(const Topology& topology, const std::string& name)
{
    const std::filesystem::path folder = std::filesystem::path(topology.GetSource()).parent_path();
    for (const std::filesystem::path& path : {folder / name, folder / ".." / name})
    {
        if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
        {
            return path.string();
        }
    }
    return std::nullopt;
}

/// @return the value of @p key for @p node in its topology file, or ""
std::string
GetProperty(const Topology& topology, NodeId node, const std::string& key)
{
    const auto& properties = topology.GetNode(node).properties;
    const auto found = properties.find(key);
    return found != properties.end() ? found->second : "";
}

/// Refuses a switch whose ports a program could not name, before any route mentions them.
void
CheckPortNumbers(const Topology& topology, NodeId node)
{
    for (const TopologyPort& port : topology.GetNode(node).ports)
    {
        if (port.number >= pisa::DROP_PORT)
        {
            throw InputError(Concat(topology.Where(node),
                                    ": ",
                                    Quote(topology.GetNode(node).name),
                                    " has a port ",
                                    port.number,
                                    ", but a P4 switch's ports are 0 to ",
                                    pisa::DROP_PORT - 1));
        }
    }
}

void
ReportPacketTest(RunRecord& run, const pisa::StfResult& result)
{
    run.SetMetric("nodes", 1);
    run.SetMetric("switches", 1);
    run.SetMetric("links", 0);
    run.SetMetric("stf_expectations", result.expectations);
    run.SetHeadline("packets_in", result.packetsIn, "Packets sent");
    run.SetHeadline("packets_out", result.packetsOut, "Packets that left the switch");
    run.SetHeadline("packets_dropped", result.packetsDropped, "Packets dropped");
    run.SetHeadline("stf_mismatches", result.mismatches.size(), "Mismatches");
    CsvWriter& table = run.AddTable("mismatches.csv", {"mismatch"});
    for (const std::string& mismatch : result.mismatches)
    {
        table.AddRow(mismatch);
    }
    if (!result.mismatches.empty())
    {
        const std::size_t more = result.mismatches.size() - 1;
        run.Fail(result.mismatches[0] +
                 (more > 0 ? Concat(" (and ", more, " more in mismatches.csv)") : ""));
    }
}

} // namespace

void
P4Switches::AddFlags(Flags& flags)
{
    flags.AddInput("program",
                   "router, P4 source for v1model, TNA or T2NA, or p4c's BMv2 JSON",
                   m_program);
    flags.Add("include", pisa::SourceOptions::INCLUDE_HELP, m_source.includes);
    flags.Add("define", pisa::SourceOptions::DEFINE_HELP, m_source.defines);
    flags.AddInput("entries",
                   "CLI commands, runtime JSON or a bfrt_python script, in whose name {switch} is "
                   "each switch's; auto for those that the topology names; or none",
                   m_entries);
    flags.Add("routes", "A table of the program to fill with shortest-path routes", m_routes);
    flags.AddInput("target",
                   "What programs must fit: bmv2, tofino, tofino2, lab or a file",
                   m_target);
    flags.Add("pipes", "Pipes of each switch, with 128 ports and registers each", m_pipes)
        .Range(1, 4);
    flags.AddInput("stf", "A p4c packet test, to run on one switch in place of a network", m_stf);
    m_control.AddFlags(flags);
}

void
P4Switches::MakeHelper(RunRecord& run)
{
    m_entries = m_entries.empty() ? "auto" : m_entries;
    WithContext("--target", [this] { m_helper.emplace(m_target); });
    m_helper->SetPipes(m_pipes);
    m_source.forTofino2 = m_helper->GetTarget().architecture == "t2na";
    m_helper->SetRequireFit(!run.IsDescribing());
}

const PisaHelper&
P4Switches::GetHelper() const
{
    return m_helper.value();
}

PisaHelper::SharedProgram
P4Switches::Load(const std::string& path)
{
    PisaHelper::SharedProgram& program = m_programs[path];
    if (!program)
    {
        program = std::make_shared<const pisa::Program>(
            path.empty() ? pisa::MakeIpv4Router() : pisa::LoadP4Program(path, m_source));
    }
    return program;
}

pisa::Entries
P4Switches::ReadEntries(RunRecord& run,
                        const std::string& path,
                        const std::string& name,
                        const PisaHelper::SharedProgram& program)
{
    if (EndsWith(ToLower(path), ".py"))
    {
        return m_control.RunSetUp(run, path, {name, program, {}, m_pipes, m_target});
    }
    return path.empty() ? pisa::Entries{} : pisa::ReadEntriesFile(path, *program);
}

std::string
P4Switches::ChooseProgram(RunRecord& run, const Topology& topology, NodeId node) const
{
    std::string general = m_program == "router" ? "" : m_program;
    const bool isGiven = run.GetFlags().IsGiven("program");
    std::string own = GetProperty(topology, node, "program");
    own = own.empty() && !isGiven ? GetProperty(topology, node, "default_program") : own;
    if (own.empty())
    {
        return general;
    }
    if (const auto path = FindBeside(topology, own))
    {
        return *path;
    }
    const std::string missing =
        Concat(topology.Where(node), ": the program ", Quote(own), " is missing");
    if (!isGiven)
    {
        throw InputError(missing + "; --program names one to run in its place, such as router");
    }
    run.Notice(Concat(missing, ", so ", Quote(topology.GetNode(node).name), " runs ", m_program));
    return general;
}

std::string
P4Switches::ChooseEntries(const Topology& topology, NodeId node, bool isRouter) const
{
    if (m_entries != "auto")
    {
        std::string path = m_entries == "none" ? "" : m_entries;
        const std::string& name = topology.GetNode(node).name;
        for (std::size_t at = path.find(SWITCH_NAME); at != std::string::npos;
             at = path.find(SWITCH_NAME, at + name.size()))
        {
            path.replace(at, SWITCH_NAME.size(), name);
        }
        return path;
    }
    const std::string json = GetProperty(topology, node, "runtime_json");
    const std::string commands = GetProperty(topology, node, "cli_input");
    const std::string& own = json.empty() ? commands : json;
    if (own.empty())
    {
        return "";
    }
    const auto path = FindBeside(topology, own);
    const std::string about = Concat(topology.Where(node), ": the entries file ", Quote(own));
    if (isRouter)
    {
        throw InputError(about + (path ? "" : " is missing, and") +
                         " needs its program: give "
                         "--program, or --entries=none for the router with its own routes");
    }
    if (!json.empty() && !commands.empty())
    {
        throw InputError(about + " comes with a cli_input, but a switch takes one file: join them, "
                                 "or name one with --entries");
    }
    if (!path)
    {
        throw InputError(about + " is missing; --entries names another, or none");
    }
    return *path;
}

void
P4Switches::Install(RunRecord& run, const Network& network)
{
    MakeHelper(run);
    const Topology& topology = network.GetTopology();
    for (const NodeId node : topology.GetSwitches())
    {
        CheckPortNumbers(topology, node);
        if (topology.GetNode(node).isNvSwitch)
        {
            if (run.GetFlags().IsChanged("target"))
            {
                throw InputError(
                    Concat("--target: ", Quote(topology.GetNode(node).name), " is an ") +
                    "NVSwitch, which is no such chip; leave out the flag or the NVSwitches");
            }
            continue; // it cannot be programmed, and only routes
        }
        const std::string programPath = ChooseProgram(run, topology, node);
        const std::string entriesPath = ChooseEntries(topology, node, programPath.empty());
        if (programPath.empty() && entriesPath.empty() && (m_entries == "auto" || m_routes.empty()))
        {
            continue; // the router, with our routes
        }
        if (const std::string script = GetProperty(topology, node, "script");
            !script.empty() && m_entries == "auto" && m_routes.empty())
        {
            throw InputError(
                Concat(topology.Where(node), ": the script ", Quote(script)) +
                " may fill the tables, but is never run; --entries names them, or none");
        }
        const PisaHelper::SharedProgram program = Load(programPath);
        pisa::Entries entries = ReadEntries(run, entriesPath, topology.GetNode(node).name, program);
        if (!m_routes.empty())
        {
            WithContext("--routes", [&] {
                AddRouteEntries(entries, *program, m_routes, network.GetRoutes(), node);
            });
        }
        m_helper->Install(network, node, program, std::move(entries));
        ++m_programmed;
    }
    if (!m_routes.empty() && m_programs.empty())
    {
        throw InputError("--routes is for a --program of your own: the router has its routes");
    }
    m_helper->SetKeepEntries(run.IsDescribing() || m_control.HasController());
    m_helper->InstallRouters(network);
    m_helper->AssignStreams(FIRST_SWITCH_STREAM);
    run.Describe("switches", [this] { return m_helper->Describe(); });
}

void
P4Switches::StartControl(RunRecord& run, const Network& network, Picoseconds lastStart)
{
    if (m_control.HasController())
    {
        Processes::Refuse("a controller", "it talks to all switches");
    }
    m_control.Start(run, network, GetHelper(), m_programmed, lastStart);
}

bool
P4Switches::HasPacketTest() const
{
    return !m_stf.empty();
}

void
P4Switches::RunPacketTest(RunRecord& run)
{
    Processes::Refuse("--stf", "that tests one switch");
    for (const char* flag :
         {"topology", "hosts", "routes", "replay", "flow-file", "flow-cdf", "load"})
    {
        if (run.GetFlags().IsChanged(flag))
        {
            throw InputError(Concat("--stf tests one switch with no network, so --", flag) +
                             " cannot go with it");
        }
    }
    NoticeUnused(run,
                 {"rate",         "delay",          "host-delay",    "addresses",
                  "loss",         "corrupt",        "duplicate",     "jitter",
                  "replay-host",  "flow-time-unit", "cdf-unit",      "duration",
                  "flow-bytes",   "transport",      "frame-bytes",   "control-delay",
                  "control-rate", "control-queue",  "control-until", "cpu-port"},
                 "with --stf, which has no network");
    MakeHelper(run);
    const PisaHelper::SharedProgram program = Load(m_program == "router" ? "" : m_program);
    const bool hasEntries = m_entries != "auto" && m_entries != "none";
    const Ptr<PisaSwitch> tested =
        m_helper->Install(CreateObject<Node>(),
                          NetDeviceContainer(),
                          program,
                          ReadEntries(run, hasEntries ? m_entries : "", "s0", program));
    if (m_control.HasController())
    {
        throw InputError("--stf has no time in it, so it takes no controller and no callbacks");
    }
    m_helper->AssignStreams(FIRST_SWITCH_STREAM);
    run.Describe("switches", [this] { return m_helper->Describe(); });
    run.Start();

    tested->GetEngine().RequireExterns();
    ReportPacketTest(run, pisa::RunStf(tested->GetEngine(), m_stf));
    run.SetMetric("stages_used", m_helper->GetFit(program).stages.size());
    P4StateTables(run).Add("s0", tested->GetEngine());
}

void
P4Switches::Report(RunRecord& run, const Network& network)
{
    m_helper->Report(run);
    P4StateTables tables(run);
    for (const NodeId node : network.GetTopology().GetSwitches())
    {
        tables.Add(network.GetTopology().GetNode(node).name,
                   network.GetNode(node)->GetObject<PisaSwitch>()->GetEngine());
    }
    m_control.Stop(run);
}

} // namespace ns3::innet
