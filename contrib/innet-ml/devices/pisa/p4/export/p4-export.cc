// SPDX-License-Identifier: GPL-2.0-only

#include "p4-export.h"

#include "ns3/cli-export-target.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-topology-document.h"
#include "ns3/p4-layout.h"
#include "ns3/pisa-acceptance.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"
#include "ns3/pisa-json.h"
#include "ns3/pisa-ports.h"
#include "ns3/pisa-ranges.h"
#include "ns3/pisa-rewrite.h"
#include "ns3/pisa-touches.h"

#include <algorithm>
#include <cctype>

namespace ns3::innet
{
namespace
{

constexpr const char* BMV2_NETWORK_SCRIPT =
#include "bmv2_network.py.inc"
    ;

constexpr const char* BMV2_TEST_SCRIPT =
#include "bmv2_test.py.inc"
    ;

constexpr const char* BMV2_NETWORK_README = R"(
`bmv2_network.py` compiles the programs, starts every switch and host, and loads the entries. It makes
network namespaces for them, so neither their packets nor the Thrift ports reach your network; that
takes root, or user namespaces. It then runs a command of yours, or else a shell, in which `on HOST`
runs a command on a host. Links have no rate or delay.

)";

/// A program as it is printed; switches that differ in pipes or loopback ports need one each.
struct PrintedProgram
{
    const pisa::Program* program; ///< as designed
    P4Chip chip;                  ///< what it is printed for
    P4Printer printer;            ///< prints its entries
    std::string stem;             ///< of its files
    pisa::Fit fit;                ///< on the target
};

/// A switch, and the files that it loads.
struct PrintedSwitch
{
    std::string name;            ///< in the topology
    std::string stem;            ///< of its own files
    std::string program;         ///< the stem of its program's
    bool hasRuntimeJson = false; ///< whether its entries could be written so too
    std::vector<uint32_t> ports; ///< that have a link
};

/// @return whether simple_switch needs more than its one queue a port, or it drops packets
bool
UsesPriorities(const pisa::SwitchDesign& design)
{
    const pisa::Program& program = *design.program;
    bool uses = false;
    for (const pisa::QueueLimit& limit : design.entries.queues)
    {
        uses = uses || limit.priority;
    }
    for (const pisa::Block* control : {&program.ingress, &program.egress})
    {
        for (const pisa::Touch& touch : pisa::TouchesOf(program, *control))
        {
            uses = uses || touch.field == pisa::PRIORITY;
        }
    }
    return uses;
}

/// Writes one design for one target.
class DesignWriter
{
  public:
    DesignWriter(const std::string& target, OutputFolder& folder)
        : m_target(pisa::LoadTarget(target)),
          m_folder(folder)
    {
        if (target != "bmv2")
        {
            m_architecture = target == "tofino" ? P4Architecture::TNA : P4Architecture::T2NA;
            // A script finds its program as bfrt.NAME, beside these.
            for (const char* own : {"pre", "port", "mirror", "tf1", "tf2", "complete_operations"})
            {
                m_programStems.Claim(own);
            }
        }
    }

    std::vector<std::string> Write(const Document& design)
    {
        std::vector<pisa::SwitchDesign> switches = pisa::ReadSwitches(design.At("switches"));
        if (switches.empty())
        {
            throw InputError("the design has no programmable switch");
        }
        const Document* stored = design.Find("topology");
        const Topology topology = stored ? ReadTopologyDocument(*stored) : Topology();
        for (pisa::SwitchDesign& one : switches)
        {
            if (!IsBmv2() && !pisa::IsTofino(*one.program))
            {
                SendTheRestToPortZero(one, topology);
            }
            MakeRoomFor(one.entries, m_valueSetSizes[one.program.get()]);
        }
        for (const pisa::SwitchDesign& one : switches)
        {
            WriteSwitch(one, topology);
            pisa::RequirePorts(one, m_target, topology);
        }
        if (stored)
        {
            WriteTopology(topology);
        }
        if (IsBmv2() && !m_callsExterns)
        {
            WriteBmv2Network(m_folder);
            m_folder.Write("bmv2_test.py", BMV2_TEST_SCRIPT);
        }
        m_folder.Write("README.md",
                       Concat("# Loading this design on ",
                              m_target.name,
                              "\n\n",
                              DescribeFiles(),
                              "\n",
                              IsBmv2() ? DescribeBmv2() : DescribeTofino(),
                              DescribeChecks(),
                              DescribeTests(),
                              WriteExportAdditions(design, m_target.name, m_folder),
                              DescribeNotices()));
        return m_notices;
    }

  private:
    using SharedProgram = std::shared_ptr<const pisa::Program>;

    bool IsBmv2() const
    {
        return m_architecture == P4Architecture::V1MODEL;
    }

    /// The chip drops a packet that is given no port. So does the simulator if it has no port 0.
    void SendTheRestToPortZero(pisa::SwitchDesign& design, const Topology& topology)
    {
        const std::optional<NodeId> node = topology.Find(design.name);
        if ((node && topology.GetNode(*node).FindPort(0) == nullptr) ||
            !CanLackDestination(*design.program, design.entries))
        {
            return;
        }
        auto& changed = m_withPortZero[design.program];
        if (!changed)
        {
            pisa::Program program = *design.program;
            program.ingress.insert(
                program.ingress.begin(),
                pisa::MakeAssign(pisa::Standard(pisa::EGRESS_SPEC), pisa::MakeConstant(0, 9), {}));
            changed = std::make_shared<const pisa::Program>(std::move(program));
        }
        design.program = changed;
    }

    void Notice(const std::string& text)
    {
        if (std::find(m_notices.begin(), m_notices.end(), text) == m_notices.end())
        {
            m_notices.push_back(text);
        }
    }

    const PrintedProgram& WriteProgram(const pisa::SwitchDesign& design)
    {
        const P4Chip chip =
            IsBmv2() ? P4Chip{design.pipes, design.entries.loopbackPorts} : P4Chip();
        for (const PrintedProgram& known : m_programs)
        {
            if (known.program == design.program.get() && known.chip.pipes == chip.pipes &&
                known.chip.loopbackPorts == chip.loopbackPorts)
            {
                return known;
            }
        }
        // A program for another architecture is told so by the printer.
        const bool isForeign =
            pisa::IsTofino(*design.program) && design.program->architecture != m_architecture;
        const pisa::Fit fit = isForeign ? pisa::Fit() : pisa::FitProgram(*design.program, m_target);
        pisa::RequireFit(fit);
        const P4Printer printer(*design.program,
                                m_architecture,
                                chip,
                                m_valueSetSizes[design.program.get()]);
        const std::string stem = m_programStems.Claim(printer.GetName());
        m_folder.Write(stem + ".p4", printer.PrintProgram());
        for (const auto* notices : {&fit.notices, &printer.GetNotices()})
        {
            for (const std::string& notice : *notices)
            {
                Notice(stem + ": " + notice);
            }
        }
        return m_programs.emplace_back(
            PrintedProgram{design.program.get(), chip, printer, stem, fit});
    }

    void WriteSwitch(const pisa::SwitchDesign& design, const Topology& topology)
    {
        const size_t knownPrograms = m_programs.size();
        const PrintedProgram& program = WriteProgram(design);
        const pisa::Entries& entries = design.entries;
        pisa::RequireFit(program.fit, *design.program, entries);
        m_hasPriorities = m_hasPriorities || UsesPriorities(design);
        for (const pisa::Extern& called : design.program->externs)
        {
            m_callsExterns = m_callsExterns || !called.isDigest;
        }
        PrintedSwitch printed{design.name,
                              m_switchStems.Claim(design.name),
                              program.stem,
                              false,
                              {}};
        const std::optional<NodeId> node = topology.Find(design.name);
        for (const TopologyPort& port :
             node ? topology.GetNode(*node).ports : std::vector<TopologyPort>())
        {
            printed.ports.push_back(pisa::DevicePort(entries, port.number));
            if (printed.ports.back() != port.number)
            {
                m_movedEnds[Concat(design.name, "-p", port.number)] =
                    Concat(design.name, "-p", printed.ports.back());
                Notice(Concat(printed.stem,
                              ": port ",
                              port.number,
                              " of the topology is port ",
                              printed.ports.back(),
                              " of the entries and of topology.json"));
            }
        }
        if (!IsBmv2())
        {
            m_folder.Write(printed.stem + "-bfrt.py",
                           program.printer.PrintBfRuntime(entries, program.stem, printed.ports));
        }
        else
        {
            m_folder.Write(printed.stem + "-commands.txt", program.printer.PrintCommands(entries));
            printed.hasRuntimeJson = P4Printer::SuitsRuntimeJson(entries);
        }
        if (printed.hasRuntimeJson)
        {
            m_folder.Write(printed.stem + "-runtime.json",
                           program.printer.PrintRuntimeJson(entries, program.stem));
        }
        if (m_programs.size() > knownPrograms)
        {
            WriteTest(design, printed);
        }
        m_switches.push_back(std::move(printed));
    }

    void WriteTest(const pisa::SwitchDesign& design, const PrintedSwitch& printed)
    {
        const bool isTranslated = !IsBmv2() && !pisa::IsTofino(*design.program);
        const pisa::AcceptanceTest test =
            pisa::MakeAcceptanceTest(design, printed.ports, isTranslated);
        const std::string file = "test/" + printed.stem + ".stf";
        m_tests +=
            Concat("- `", test.stf.empty() ? printed.stem : file, "`: ", test.summary, ".\n");
        if (!test.stf.empty())
        {
            m_folder.Write(file, test.stf);
            m_testCommands +=
                Concat("innet run p4 --target=", m_target.name, " --program=", printed.program) +
                Concat(".p4 --entries=", printed.stem, IsBmv2() ? "-commands.txt" : "-bfrt.py") +
                Concat(" --stf=", file, "\n");
            m_bmv2TestCommands += Concat("python3 bmv2_test.py ", printed.program, ".p4 ") +
                                  Concat(printed.stem, "-commands.txt ", file, "\n");
        }
    }

    void WriteTopology(Topology topology)
    {
        for (const PrintedSwitch& printed : m_switches)
        {
            const std::optional<NodeId> node = topology.Find(printed.name);
            if (!node)
            {
                continue;
            }
            std::map<std::string, std::string> files = {{"program", printed.program + ".p4"}};
            if (IsBmv2())
            {
                files["program"] = "build/" + printed.program + ".json";
                files[printed.hasRuntimeJson ? "runtime_json" : "cli_input"] =
                    printed.stem + (printed.hasRuntimeJson ? "-runtime.json" : "-commands.txt");
            }
            topology.Annotate(*node, 0, files);
        }
        Document described = DescribeForTutorials(topology);
        Document links = Document::List();
        for (const Document& link : described.At("links").GetItems())
        {
            Document& moved = links.Append(Document::List());
            for (const Document& part : link.GetItems())
            {
                const auto end =
                    part.IsText() ? m_movedEnds.find(part.AsText()) : m_movedEnds.end();
                moved.Append(end == m_movedEnds.end() ? part : Document(end->second));
            }
        }
        described.Set("links", links);
        m_folder.Write("topology.json", described.ToJson());
        m_hasTopology = true;
        const std::vector<NodeId>& hosts = topology.GetHosts();
        m_firstHost = hosts.empty() ? "" : topology.GetNode(hosts[0]).name;
    }

    std::string DescribeFiles() const
    {
        std::string text = "| switch | program | entries |\n|---|---|---|\n";
        for (const PrintedSwitch& one : m_switches)
        {
            text += Concat("| `",
                           one.stem,
                           "` | `",
                           one.program,
                           ".p4` | `",
                           one.stem,
                           IsBmv2() ? "-commands.txt`" : "-bfrt.py`",
                           one.hasRuntimeJson ? " or `" + one.stem + "-runtime.json`" : "",
                           " |\n");
        }
        return text +
               (m_hasTopology
                    ? "\n`topology.json` has the hosts, their addresses and the links, as the P4 "
                      "tutorials write them.\nIts port numbers are those of the entries.\n"
                    : "");
    }

    std::string DescribeBmv2() const
    {
        std::string text = "To compile with p4c:\n\n```sh\nmkdir -p build\n";
        for (const PrintedProgram& program : m_programs)
        {
            text += Concat("p4c-bm2-ss ", m_callsExterns ? "--emit-externs " : "", program.stem) +
                    Concat(".p4 -o build/", program.stem, ".json") +
                    Concat(" --p4runtime-files build/", program.stem, ".p4.p4info.txtpb\n");
        }
        text += "```\n";
        if (m_callsExterns)
        {
            return text + "\nBMv2 cannot run it until you give it the externs that it declares.\n";
        }
        if (m_hasTopology)
        {
            text += Concat(BMV2_NETWORK_README, "```sh\npython3 bmv2_network.py ", ShowHost()) +
                    "\n```\n";
        }
        const PrintedSwitch& first = m_switches[0];
        text += Concat("\nTo start `", first.stem, "` on interfaces of your own, and to load it ") +
                "once it listens:\n\n    sudo simple_switch";
        for (const uint32_t port : first.ports.empty() ? std::vector<uint32_t>{0, 1} : first.ports)
        {
            text += Concat(" -i ", port, "@INTERFACE", port);
        }
        return Concat(text, " build/", first.program, ".json") +
               (m_hasPriorities ? Concat(" -- --priority-queues ", pisa::QUEUE_PRIORITIES) : "") +
               Concat(" &\n    simple_switch_CLI < ", first.stem, "-commands.txt\n\n") +
               "The commands count on the handles of a fresh switch. Its Thrift port, 9090, then "
               "takes commands\nfrom anyone who can reach it, so keep it behind a firewall. Give "
               "each further switch its own\n`--thrift-port` and `--device-id`.\n";
    }

    /// @return a command that shows the network to be up; it names no host that needs quotes
    std::string ShowHost() const
    {
        const bool isPlain = std::all_of(m_firstHost.begin(), m_firstHost.end(), [](char c) {
            return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-';
        });
        return (isPlain && !m_firstHost.empty() ? "on " + m_firstHost + " " : "") + "ip address";
    }

    std::string DescribeTofino() const
    {
        std::string commands = "mkdir -p build\n";
        for (const PrintedProgram& program : m_programs)
        {
            const bool second =
                m_architecture == P4Architecture::T2NA &&
                program.program->text.find("#include <tna.p4>") == std::string::npos;
            commands += Concat("p4c-barefoot --target ",
                               m_target.name,
                               " --arch ",
                               second ? "t2na" : "tna",
                               " -o build/",
                               program.stem,
                               " ",
                               program.stem,
                               ".p4\nfor file in build/",
                               program.stem,
                               "/*/*.bfa; do bfas -o \"$(dirname \"$file\")\" \"$file\"; done\n");
        }
        return Concat("Compile and assemble. Run both: only the assembler refuses too many "
                      "stages.\n\n```sh\n",
                      commands,
                      "```\n\n",
                      "If `bfas` warns \"Can't match parser state\", do not load the result: p4c "
                      "34b86e9 loses the\nkeys of a parser's selects.\n\n"
                      "On a switch, build the program with its SDE and start `bf_switchd` with it. "
                      "Bring up the\nports",
                      pisa::IsTofino(*m_programs[0].program)
                          ? ", which the entries name by their device port numbers, and run:"
                          : ", and put their device port numbers into `PORT` at the top of the "
                            "script. It refuses\nnumbers with which the chip would not do what was "
                            "simulated. Then run:",
                      "\n\n```sh\nbfshell -b \"$PWD\"/",
                      m_switches[0].stem,
                      "-bfrt.py\n```\n");
    }

    /// Claims nothing that was not done for these very files.
    std::string DescribeChecks() const
    {
        std::string text = "\n## What was checked\n\n";
        for (const PrintedProgram& one : m_programs)
        {
            text += Concat("- `",
                           one.stem,
                           pisa::IsTofino(*one.program)
                               ? ".p4` is your source, after the preprocessor."
                               : ".p4` is printed from the program that is simulated.",
                           IsBmv2() ? ""
                                    : Concat(" innet-ml's allocator places it in ",
                                             one.fit.stages.size(),
                                             " of ",
                                             m_target.stages,
                                             " stages."),
                           "\n");
        }
        return text + "- No P4 compiler has seen these files, and they have not run on " +
               (IsBmv2() ? "BMv2" : "a chip") +
               ". The manual's page on exporting P4\n  lists the designs that were tried.\n";
    }

    std::string DescribeTests() const
    {
        const bool hasBmv2Tests = IsBmv2() && !m_callsExterns && !m_testCommands.empty();
        return Concat("\n## Packet tests\n\nFor the first switch of each program, in p4c's STF "
                      "format: packets, and what the simulated\nswitch sends for each.\n\n",
                      m_tests,
                      m_testCommands.empty() ? ""
                                             : "\nThis reads the exported files back, and takes "
                                               "the tests:\n\n```sh\n" +
                                                   m_testCommands + "```\n",
                      hasBmv2Tests
                          ? "\nThis gives them to BMv2:\n\n```sh\n" + m_bmv2TestCommands + "```\n"
                          : "");
    }

    std::string DescribeNotices() const
    {
        return m_notices.empty() ? "" : "\n## Notices\n\n- " + Join(m_notices, "\n- ") + "\n";
    }

    pisa::Target m_target;                                   ///< its limits
    P4Architecture m_architecture = P4Architecture::V1MODEL; ///< its architecture
    OutputFolder& m_folder;                                  ///< takes the files
    P4Scope m_programStems{P4Scope::GLOBALS};                ///< taken by programs
    P4Scope m_switchStems{P4Scope::MEMBERS};                 ///< taken by switches
    std::vector<PrintedProgram> m_programs;                  ///< written so far
    std::vector<PrintedSwitch> m_switches;                   ///< written so far
    std::vector<std::string> m_notices;                      ///< for the user
    std::string m_tests;                                     ///< a line for each program
    std::string m_testCommands;                              ///< that take those tests
    std::string m_bmv2TestCommands;                          ///< that give them to BMv2
    std::string m_firstHost;                                 ///< its name, if there is one
    std::map<std::string, std::string> m_movedEnds;        ///< of links, which a port map renumbers
    bool m_callsExterns = false;                           ///< whether any program does
    bool m_hasTopology = false;                            ///< whether one was written
    bool m_hasPriorities = false;                          ///< whether any switch has
    std::map<SharedProgram, SharedProgram> m_withPortZero; ///< by the program as designed
    std::map<const pisa::Program*, P4ValueSetSizes> m_valueSetSizes; ///< over all switches of each
};

} // namespace

std::string
WriteExportAdditions(const Document& design, const std::string& target, OutputFolder& folder)
{
    std::string text;
    for (const P4ExportAddition& addition : Registered<P4ExportAddition>::GetAll())
    {
        if (design.Has(addition.section))
        {
            text += "\n" + addition.write(design, target, folder);
        }
    }
    return text;
}

void
WriteBmv2Network(OutputFolder& folder)
{
    folder.Write("bmv2_network.py", BMV2_NETWORK_SCRIPT);
}

std::vector<std::string>
ExportP4(const Document& design, const std::string& target, OutputFolder& folder)
{
    if (target != "bmv2" && target != "tofino" && target != "tofino2")
    {
        throw InputError("P4 is written for bmv2, tofino and tofino2, not for " + Quote(target));
    }
    return DesignWriter(target, folder).Write(design);
}

const Registered<ExportTarget> P4_TARGETS(
    {{"bmv2", "switches", "P4-16 for v1model, with entries and the topology", ExportP4},
     {"tofino", "switches", "P4-16 for TNA, with a BF Runtime script", ExportP4},
     {"tofino2", "switches", "The same for Tofino 2", ExportP4}});

} // namespace ns3::innet
