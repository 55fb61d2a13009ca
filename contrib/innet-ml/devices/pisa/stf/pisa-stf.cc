// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-stf.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-cli-commands.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-entry-rules.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

using Words = std::vector<std::string>;

std::string
ToHex(const std::vector<uint8_t>& bytes)
{
    std::string text;
    for (const uint8_t byte : bytes)
    {
        text += Value(0x100 | byte).ToHex().substr(3);
    }
    return text;
}

/// @return the words of a line, with brackets and commas as blanks and each NAME:VALUE as one word
Words
SplitCall(std::string line)
{
    std::replace_if(
        line.begin(),
        line.end(),
        [](char c) { return c == '(' || c == ')' || c == ','; },
        ' ');
    Words words;
    for (const std::string& word : SplitWords(line))
    {
        if (!words.empty() && (word[0] == ':' || words.back().back() == ':'))
        {
            words.back() += word;
        }
        else
        {
            words.push_back(word);
        }
    }
    return words;
}

/// @return a key's name as the program has it: "extra$0.h" is "extra[0].h"
std::string
KeyName(const Program& program, std::string name)
{
    const size_t dollar = name.find('$');
    const size_t end = std::min(name.find_first_not_of("0123456789", dollar + 1), name.size());
    if (dollar != std::string::npos && end > dollar + 1)
    {
        name = Concat(name.substr(0, dollar),
                      "[",
                      name.substr(dollar + 1, end - dollar - 1),
                      "]",
                      name.substr(end));
    }
    const char* valid = IsTofino(program) ? "$valid" : "$valid$";
    return EndsWith(name, ".valid") ? name.substr(0, name.size() - 5) + valid : name;
}

/// Reads a match in which a `*` stands for a digit that does not matter.
Match
ParseMatch(const std::string& text, const Key& key)
{
    const Parameter what{key.name, key.value.type};
    if (const size_t slash = text.find('/'); slash != std::string::npos)
    {
        return Match::Prefix(ParseValue(text.substr(0, slash), what),
                             ParseUnsigned(text.substr(slash + 1), MAX_WIDTH));
    }
    const bool hex = StartsWith(ToLower(text), "0x");
    if ((!hex && !StartsWith(ToLower(text), "0b")) || key.kind == MatchKind::EXACT ||
        key.kind == MatchKind::RANGE)
    {
        return ParseValue(text, what);
    }
    std::string value = text;
    std::string mask = text;
    uint32_t bits = 0;
    for (size_t i = 2; i < text.size(); ++i)
    {
        const bool any = text[i] == '*';
        value[i] = any ? '0' : text[i];
        mask[i] = any ? '0' : hex ? 'f' : '1';
        bits += any ? 0 : hex ? 4 : 1;
    }
    const Value number = ParseValue(value, what);
    return key.kind == MatchKind::LPM
               ? Match::Prefix(number, std::min(bits, what.type.width))
               : Match::Masked(number,
                               ParseValue(mask, {key.name, MAX_WIDTH}).Slice(0, what.type.width));
}

/// One run of one file.
class StfRunner
{
  public:
    explicit StfRunner(Engine& engine)
        : m_engine(engine),
          m_program(*engine.GetProgram()),
          m_commands(m_program)
    {
    }

    void RunLine(const LineReader& line)
    {
        Words words = line.GetWords();
        const std::string command = words[0] = ToLower(words[0]);
        if (StartsWith(command, "mc_") || StartsWith(command, "mirroring_") ||
            StartsWith(command, "meter_") || command == "register_read" ||
            command == "register_write")
        {
            m_commands.Run(words, line.Where());
            m_engine.Load(m_commands.TakeEntries());
            return;
        }
        WithContext(line.Where(), [&] { RunCommand(words, line); });
    }

    StfResult Finish(const std::string& path)
    {
        for (const auto& [number, port] : m_ports)
        {
            if (port.isNamed && !port.takesAnything)
            {
                Compare(number, port, path);
            }
        }
        return m_result;
    }

  private:
    struct Expectation
    {
        std::string pattern; ///< lower-case digits and stars, and a final $ for "no more"
        std::string origin;
    };

    struct Port
    {
        bool isNamed = false;
        bool takesAnything = false;
        std::vector<Expectation> expected;
        std::vector<std::string> seen;
    };

    void RunCommand(const Words& words, const LineReader& line)
    {
        const std::string& command = words[0];
        if ((command == "packet" || command == "expect") && words.size() > 1)
        {
            const uint32_t number = ParseUnsigned(words[1], DROP_PORT - 1);
            const std::string digits = ToLower(Join({words.begin() + 2, words.end()}, ""));
            m_ports[number].isNamed = true;
            command == "packet" ? Send(number, digits) : Expect(number, {digits, line.Where()});
        }
        else if ((command == "add" || command == "setdefault") && words.size() > 2)
        {
            const TableEntry entry =
                ReadEntry(SplitCall(std::string(line.GetLine())), command == "add");
            command == "add" ? static_cast<void>(m_engine.AddEntry(entry))
                             : m_engine.SetDefault(entry);
        }
        else if (command == "register_reset" && words.size() == 2)
        {
            const Id id = ResolveName(NamesOf(m_program.registers), words[1], "register");
            m_engine.ResetRegister(m_program.registers[id].name);
        }
        else if (command != "wait")
        {
            throw InputError("the STF command " + Quote(command) +
                             " is not supported, or lacks arguments");
        }
    }

    void Send(uint32_t port, const std::string& digits)
    {
        if (digits.size() % 2 != 0 ||
            digits.find_first_not_of("0123456789abcdef") != std::string::npos)
        {
            throw InputError("a packet must be whole bytes of hexadecimal digits");
        }
        std::vector<uint8_t> bytes;
        for (size_t i = 0; i < digits.size(); i += 2)
        {
            bytes.push_back(std::stoi(digits.substr(i, 2), nullptr, 16));
        }
        const auto departures =
            m_engine.Process(bytes,
                             port,
                             MICROSECOND * static_cast<Picoseconds>(m_result.packetsIn++));
        m_result.packetsOut += departures.size();
        m_result.packetsDropped += departures.empty() ? 1 : 0;
        for (const Departure& departure : departures)
        {
            m_ports[departure.port].seen.push_back(ToHex(departure.bytes));
        }
    }

    void Expect(uint32_t port, const Expectation& expectation)
    {
        const std::string& pattern = expectation.pattern;
        const size_t other = pattern.find_first_not_of("0123456789abcdef*");
        if (other != std::string::npos && pattern.substr(other) != "$")
        {
            throw InputError("expected hexadecimal digits, stars and at most a final $");
        }
        ++m_result.expectations;
        m_engine.RemoveLoopbackPort(port); // It has a link, even if the chip recirculates there.
        m_ports[port].takesAnything = m_ports[port].takesAnything || pattern.empty();
        m_ports[port].expected.push_back(expectation);
    }

    /// Reads "add TABLE [PRIORITY] KEY:VALUE... ACTION NAME:VALUE...".
    TableEntry ReadEntry(const Words& words, bool hasKeys) const
    {
        size_t next = 1;
        const auto word = [&]() -> const std::string& {
            if (next >= words.size())
            {
                throw InputError("the line ends before its action");
            }
            return words[next];
        };
        const auto isPair = [&] {
            return next < words.size() && word().find(':') != std::string::npos;
        };
        const auto name = [&] { return word().substr(0, word().find(':')); };
        const auto value = [&] { return word().substr(word().find(':') + 1); };
        const auto find = [&](const Words& names, const char* noun) {
            return ResolveName(names, WithoutPipeline(m_program, word()), noun);
        };

        const Table& table = m_program.tables[find(NamesOf(m_program.tables), "table")];
        TableEntry entry{table.name, {}};
        ++next;
        if (word().find_first_not_of("0123456789") == std::string::npos)
        {
            entry.priority = ParseInteger(words[next++]);
        }
        for (size_t i = 0; hasKeys && i < table.keys.size(); ++i)
        {
            entry.keys.push_back(table.keys[i].kind == MatchKind::EXACT ? Match(0) : Match::Any());
        }
        for (; hasKeys && isPair(); ++next)
        {
            const Id key = ResolveName(NamesOf(table.keys), KeyName(m_program, name()), "key");
            entry.keys[key] = ParseMatch(value(), table.keys[key]);
        }
        const Action& action =
            m_program.actions[table.actions[find(ActionNames(m_program, table), "action")]];
        entry.action = action.name;
        entry.args.resize(action.parameters.size());
        if (words.size() - ++next != entry.args.size())
        {
            throw InputError(
                Concat(Quote(action.name), " takes ", entry.args.size(), " argument(s)"));
        }
        for (; next < words.size(); ++next)
        {
            const Id parameter = ResolveName(NamesOf(action.parameters), name(), "parameter");
            entry.args[parameter] = ParseValue(value(), action.parameters[parameter]);
        }
        return entry;
    }

    static bool Matches(std::string_view pattern, std::string_view seen)
    {
        const bool whole = EndsWith(pattern, "$");
        pattern.remove_suffix(whole ? 1 : 0);
        return (whole ? seen.size() == pattern.size() : seen.size() >= pattern.size()) &&
               std::equal(pattern.begin(), pattern.end(), seen.begin(), [](char want, char got) {
                   return want == '*' || want == got;
               });
    }

    void Compare(uint32_t number, const Port& port, const std::string& path)
    {
        for (size_t i = 0; i < std::max(port.expected.size(), port.seen.size()); ++i)
        {
            const bool expected = i < port.expected.size();
            const bool seen = i < port.seen.size();
            if (!expected || !seen || !Matches(port.expected[i].pattern, port.seen[i]))
            {
                m_result.mismatches.push_back(
                    Concat(expected ? port.expected[i].origin : path,
                           ": port ",
                           number,
                           " sent ",
                           seen ? port.seen[i] : "nothing",
                           " where ",
                           expected ? port.expected[i].pattern : "nothing",
                           " was expected"));
            }
        }
    }

    Engine& m_engine;
    const Program& m_program;
    CliCommands m_commands;
    std::map<uint32_t, Port> m_ports;
    StfResult m_result;
};

} // namespace

StfResult
RunStf(Engine& engine, const std::string& path)
{
    engine.RequireExterns();
    StfRunner runner(engine);
    for (LineReader line(path, '#'); line.Next();)
    {
        runner.RunLine(line);
    }
    StfResult result = runner.Finish(path);
    if (result.packetsIn == 0)
    {
        throw InputError(path, 0, "it has no 'packet' line, so it tests nothing");
    }
    return result;
}

} // namespace ns3::innet::pisa
