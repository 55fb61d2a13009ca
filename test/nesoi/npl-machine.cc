// SPDX-License-Identifier: GPL-2.0-only
#include "npl-machine.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>

namespace ns3::innet
{
namespace
{

using Step = std::function<void()>;
using Row = std::map<std::string, uint64_t>;

void
Require(bool holds, const std::string& rule)
{
    if (!holds)
    {
        throw std::runtime_error(rule);
    }
}

uint64_t
Mask(unsigned width)
{
    return width >= 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1;
}

/// A value with the most bits that it can have; a field or a slice of one can also be set.
struct Operand
{
    unsigned width = 0;
    std::function<uint64_t()> get;
    std::function<void(uint64_t)> set{};
};

std::vector<std::string>
Tokenise(const std::string& text)
{
    const auto inWord = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
    };
    std::vector<std::string> tokens;
    for (size_t i = 0, end = 0; i < text.size(); i = end)
    {
        const std::string pair = text.substr(i, 2);
        const bool isPair =
            std::string(" == != <= >= && || << >> <> ").find(" " + pair + " ") != std::string::npos;
        end = pair == "//" ? text.find('\n', i) : i + (isPair ? 2 : 1);
        while (inWord(text[i]) && inWord(text[end]))
        {
            ++end;
        }
        if (pair != "//" && text[i] > ' ')
        {
            tokens.push_back(text.substr(i, end - i));
        }
    }
    return tokens;
}

Operand
Apply(const std::string& op, const Operand& a, const Operand& b)
{
    using Binary = std::function<uint64_t(uint64_t, uint64_t)>;
    const unsigned wider = std::max(a.width, b.width);
    const std::map<std::string, std::pair<unsigned, Binary>> operators{
        {"+", {wider + 1, std::plus<>()}},
        {"-", {wider, std::minus<>()}},
        {"*", {a.width + b.width, std::multiplies<>()}},
        {"&", {wider, std::bit_and<>()}},
        {"|", {wider, std::bit_or<>()}},
        {"^", {wider, std::bit_xor<>()}},
        {"<<", {op == "<<" ? a.width + b.get() : 0, [](uint64_t x, uint64_t y) { return x << y; }}},
        {"<>",
         {a.width + b.width, [low = b.width](uint64_t x, uint64_t y) { return x << low | y; }}},
        {"==", {1, std::equal_to<>()}},
        {"!=", {1, std::not_equal_to<>()}},
        {"<", {1, std::less<>()}},
        {">", {1, std::greater<>()}},
        {"<=", {1, std::less_equal<>()}},
        {">=", {1, std::greater_equal<>()}},
        {"&&", {1, std::logical_and<>()}},
        {"||", {1, std::logical_or<>()}}};
    Require(operators.count(op) != 0, "unknown operator " + op);
    return {operators.at(op).first,
            [a, b, f = operators.at(op).second] { return f(a.get(), b.get()); }};
}

} // namespace

class NplMachine::State
{
  public:
    State(const std::string& source, const std::string& entries)
        : m_tokens(Tokenise(source))
    {
        while (m_next < m_tokens.size())
        {
            ReadDeclaration(Take());
        }
        for (const std::string& node : m_wantedNodes)
        {
            Require(m_nodes.count(node) != 0, "unknown parser node " + node);
        }
        Require(m_roots == 1 && m_program, "one root node and a program are needed");
        std::istringstream lines(entries);
        for (std::string line; std::getline(lines, line);)
        {
            const std::vector<std::string> words = Tokenise(line);
            Row& row = m_rows.at(words.at(1)).emplace_back();
            for (size_t i = 3; i < words.size(); i += 3)
            {
                const std::string name = words[1] + "/" + words[i];
                row[name] = std::stoull(words.at(i + 2), nullptr, 0);
                Require(row[name] <= Mask(m_widths.at(name)), "an entry is too wide for " + name);
            }
        }
    }

    std::optional<Output> Process(const std::vector<uint8_t>& packet)
    {
        for (auto& [name, value] : m_values)
        {
            value = name.rfind("phv.", 0) == 0 ? Mask(m_widths[name]) : 0;
        } // nothing says that a bus starts at zero
        m_bits.clear();
        for (size_t bit = 0; bit < 8 * packet.size(); ++bit)
        {
            m_bits.push_back((packet[bit / 8] >> (7 - bit % 8) & 1) != 0);
        }
        m_cursor = 0;
        m_program();
        std::vector<bool> bits;
        for (const auto& header : m_structs.at("headers_t"))
        {
            const std::string path = "egr_pkt.headers." + header.first;
            for (const std::string& field :
                 m_values[path + "._PRESENT"] != 0 ? m_fieldsOf[path] : std::vector<std::string>())
            {
                for (unsigned bit = m_widths[field]; bit-- > 0;)
                {
                    bits.push_back(bit < 64 ? (m_values[field] >> bit & 1) != 0
                                            : m_bits.at(m_ends.at(field) - 1 - bit));
                }
            }
        }
        bits.insert(bits.end(), m_bits.begin() + m_cursor, m_bits.end());
        m_output.bytes.assign(bits.size() / 8, 0);
        for (size_t bit = 0; bit < bits.size(); ++bit)
        {
            m_output.bytes[bit / 8] |= static_cast<int>(bits[bit]) << (7 - bit % 8);
        }
        return m_dropped ? std::nullopt : std::optional(m_output);
    }

  private:
    using Members = std::vector<std::pair<std::string, std::string>>; // name; width or struct

    std::string Take()
    {
        return m_tokens.at(m_next++);
    }

    bool Accept(const std::string& token)
    {
        const bool isNext = m_tokens.at(m_next) == token;
        m_next += isNext ? 1 : 0;
        return isNext;
    }

    void Expect(const std::string& tokens)
    {
        for (const std::string& token : Tokenise(tokens))
        {
            Require(Accept(token), "expected " + token + " before " + m_tokens[m_next]);
        }
    }

    std::string NewName(std::set<std::string>& scope)
    {
        const std::string reserved = " bit bus current default else enum extern fields function "
                                     "hash if index keys latest mask "
                                     "maxsize minsize overlays packet print program strength "
                                     "struct switch tcam varbit int float ";
        std::string name = Take();
        Require(reserved.find(" " + name + " ") == std::string::npos && scope.insert(name).second,
                "reserved or repeated name " + name);
        return name;
    }

    Members ReadMembers(const std::string& keyword, std::set<std::string>& scope)
    {
        Members members;
        for (Expect(keyword + "{"); !Accept("}"); Expect(";"))
        {
            const bool isBits = Accept("bit") && Accept("[");
            const std::string type = Take();
            Require(isBits ? Accept("]") && type != "0" : m_structs.count(type) != 0,
                    "unknown type " + type);
            members.emplace_back(NewName(scope), type);
        }
        return members;
    }

    void Instantiate(const std::string& path, const Members& members, const char* dot = ".")
    {
        for (const auto& [name, type] : members)
        {
            const std::string member = path + dot + name;
            m_fieldsOf[path].push_back(member);
            if (m_structs.count(type) == 0)
            {
                m_widths[member] = std::stoul(type);
                continue;
            }
            m_widths[member + "._PRESENT"] = 1;
            Instantiate(member, m_structs[type]);
        }
    }

    void ReadDeclaration(const std::string& keyword)
    {
        const std::string type = keyword == "packet" || keyword == "bus" ? Take() : "";
        const std::string name = NewName(m_globals);
        std::set<std::string> locals;
        m_context = keyword;
        if (keyword == "struct")
        {
            Expect("{");
            m_structs[name] = ReadMembers("fields", locals);
            Expect("}");
        }
        else if (keyword == "logical_table")
        {
            ReadTable(name);
        }
        else if (keyword == "parser_node")
        {
            m_nodes[name] = ReadBlock();
        }
        else if (keyword == "program")
        {
            m_program = ReadBlock();
        }
        else if (keyword == "function")
        {
            Expect("()");
            const Step body = ReadBlock();
            m_calls[name] = body;
        }
        else
        {
            Require(keyword == "extern" || !type.empty(), "unknown declaration " + keyword);
            Instantiate(name, type.empty() ? Members() : m_structs.at(type));
            while (Take() != ";")
            {
            }
        }
    }

    void ReadTable(const std::string& name)
    {
        Expect("{ table_type : hash; minsize :");
        const std::string size = Take();
        Expect("; maxsize : " + size + ";");
        std::set<std::string> locals;
        const Members keys = ReadMembers("keys", locals);
        Instantiate(name, keys, "/");
        Instantiate(name, ReadMembers("fields", locals), "/");
        Instantiate(name, {{"_VALID", "1"}, {"_LOOKUP0", "1"}}, "/");
        m_table = name + "/";
        Expect("key_construct()");
        const Step construct = ReadBlock();
        Expect("fields_assign()");
        const Step assign = ReadBlock();
        Expect("}");
        m_table.clear();
        m_calls[name + ".lookup"] =
            [this, name, keys, construct, assign, size, &rows = m_rows[name]] {
                construct();
                const auto hit = std::find_if(rows.begin(), rows.end(), [&](const Row& row) {
                    return std::all_of(keys.begin(), keys.end(), [&](const auto& key) {
                        return row.at(name + "/" + key.first) == m_values[name + "/" + key.first];
                    });
                });
                Require(rows.size() <= std::stoul(size), "too many entries in " + name);
                for (const auto& [field, value] : hit == rows.end() ? Row() : *hit)
                {
                    m_values[field] = value;
                }
                m_values[name + "/_LOOKUP0"] = 1;
                m_values[name + "/_VALID"] = hit == rows.end() ? 0 : 1;
                assign();
            };
    }

    Operand ReadOperand()
    {
        const std::string token = Take();
        if (token == "(")
        {
            Operand inner = ReadExpression();
            Expect(")");
            return inner;
        }
        if (token == "!" || token == "~")
        {
            const Operand a = ReadOperand();
            return {a.width, [a] { return ~a.get() & Mask(a.width); }};
        }
        if (std::isdigit(token[0]) != 0)
        {
            const uint64_t value = std::stoull(token, nullptr, 0);
            return {64U - __builtin_clzll(value | 1), [value] { return value; }};
        }
        const std::string name = m_widths.count(m_table + token) != 0 ? m_table + token : token;
        Require(m_widths.count(name) != 0, "undeclared " + token);
        unsigned low = 0;
        unsigned width = m_widths[name];
        if (Accept("["))
        {
            const unsigned high = std::stoul(Take());
            Expect(":");
            low = std::stoul(Take());
            Expect("]");
            Require(low <= high && high < width, "a slice lies outside " + token);
            width = high - low + 1;
        }
        uint64_t& value = m_values[name];
        return {width,
                [&value, low, width] { return value >> low & Mask(width); },
                [&value, low, width](uint64_t bits) {
                    value = (value & ~(Mask(width) << low)) | bits << low;
                }};
    }

    /// The specification gives no precedence, so only a logical operator may join two others.
    Operand ReadExpression()
    {
        const auto readSimple = [this] {
            Operand a = ReadOperand();
            const std::string op = m_tokens.at(m_next);
            if (std::string(") ; , && ||").find(op) != std::string::npos && op != "&" && op != "|")
            {
                return a;
            }
            Require(m_context == "function" || op == "==" || op == "!=",
                    "arithmetic in " + m_context);
            ++m_next;
            return Apply(op, a, ReadOperand());
        };
        Operand result = readSimple();
        while (m_tokens.at(m_next) == "&&" || m_tokens.at(m_next) == "||")
        {
            const std::string op = Take();
            result = Apply(op, result, readSimple());
        }
        return result;
    }

    Step ReadAssignment(const char* separator)
    {
        Require(m_context != "program" && m_tokens.at(m_next).rfind("ing_pkt", 0) != 0,
                "an assignment in the program, or to the ingress packet");
        const Operand target = ReadOperand();
        Expect(separator);
        const Operand value = ReadExpression();
        Require(value.width <= target.width, "an assignment narrows");
        return [target, value] { target.set(value.get()); };
    }

    void Extract(const std::string& header)
    {
        m_values[header + "._PRESENT"] = m_values["egr" + header.substr(3) + "._PRESENT"] = 1;
        for (const std::string& field : m_fieldsOf.at(header))
        {
            uint64_t value = 0;
            for (unsigned bit = 0; bit < m_widths[field]; ++bit)
            {
                value = value << 1 | static_cast<uint64_t>(m_bits.at(m_cursor++));
            }
            m_values[field] = m_values["egr" + field.substr(3)] = value;
            m_ends["egr" + field.substr(3)] = m_cursor;
        }
    }

    /// Reads what stands between the parentheses of a call.
    Step ReadCall(const std::string& name)
    {
        if (m_calls.count(name) != 0)
        {
            Require(Accept("0") == (name.find('.') != std::string::npos),
                    "lookups take 0, and functions nothing");
            return m_calls[name];
        }
        if (name == "parse_begin")
        {
            return GoTo(Take());
        }
        Require((m_context == "parser_node") == (name == "extract_fields") &&
                    m_context != "program",
                name + " in " + m_context);
        if (name == "replace_header_field")
        {
            return ReadAssignment(",");
        }
        if (name == "packet_drop" || name == "packet_forward")
        {
            const Operand a = ReadOperand();
            Expect(name == "packet_drop" ? ", 1, 1" : "");
            return name == "packet_drop" ? Step([this, a] { m_dropped = a.get() != 0; })
                                         : [this, a] { m_output.port = a.get(); };
        }
        const std::string header = Take();
        Require(m_fieldsOf.count(header) != 0 && (name == "extract_fields") == (header[0] == 'i'),
                name + " of " + header);
        if (name == "extract_fields")
        {
            return [this, header] { Extract(header); };
        }
        Require(name == "add_header" || name == "delete_header", "undeclared " + name);
        return
            [this, header, name] { m_values[header + "._PRESENT"] = name == "add_header" ? 1 : 0; };
    }

    Step GoTo(const std::string& node)
    {
        m_wantedNodes.insert(node);
        return [this, node] { m_nodes.at(node)(); };
    }

    Step ReadBranches(bool isSwitch)
    {
        const Operand key = ReadOperand();
        std::map<uint64_t, Step> cases;
        if (isSwitch)
        {
            for (Expect("{"); !Accept("default");)
            {
                const uint64_t label = ReadOperand().get();
                Expect(":");
                cases.emplace(label, ReadStatement());
            }
            Expect(":");
        }
        const Step otherwise = isSwitch ? ReadStatement() : ReadBlock();
        if (isSwitch)
        {
            Expect("}");
        }
        else
        {
            cases[0] = Accept("else") ? ReadBlock() : [] {};
        }
        return [key, cases, otherwise] {
            (cases.count(key.get()) != 0 ? cases.at(key.get()) : otherwise)();
        };
    }

    Step ReadStatement()
    {
        const std::string word = Take();
        if (word == "if" || word == "switch")
        {
            return ReadBranches(word == "switch");
        }
        Step step = [] {};
        if (word == "root_node" || word == "end_node")
        {
            m_roots += word == "root_node" ? 1 : 0;
            Expect(": 1");
        }
        else if (word == "next_node")
        {
            step = GoTo(Take());
        }
        else if (Accept("("))
        {
            step = ReadCall(word);
            Expect(")");
        }
        else
        {
            --m_next;
            step = ReadAssignment("=");
        }
        Expect(";");
        return step;
    }

    Step ReadBlock()
    {
        std::vector<Step> steps;
        for (Expect("{"); !Accept("}");)
        {
            steps.push_back(ReadStatement());
        }
        return [steps] {
            std::for_each(steps.begin(), steps.end(), [](const Step& step) { step(); });
        };
    }

    std::vector<std::string> m_tokens;
    size_t m_next = 0;
    std::string m_context; // the keyword of the declaration being read
    std::string m_table;   // the prefix of the names of the table being read
    int m_roots = 0;
    std::set<std::string> m_globals;
    std::set<std::string> m_wantedNodes;
    std::map<std::string, Members> m_structs;
    std::map<std::string, std::vector<std::string>> m_fieldsOf;
    std::map<std::string, unsigned> m_widths;
    std::map<std::string, Step> m_calls;
    std::map<std::string, Step> m_nodes;
    std::map<std::string, std::vector<Row>> m_rows;
    Step m_program;
    Row m_values;
    std::vector<bool> m_bits; // of the packet
    Row m_ends;               // of each field in those, since a value keeps only its low 64
    size_t m_cursor = 0;
    bool m_dropped = false;
    Output m_output;
};

NplMachine::NplMachine(const std::string& source, const std::string& entries)
    : m_state(std::make_shared<State>(source, entries))
{
}

std::optional<NplMachine::Output>
NplMachine::Process(const std::vector<uint8_t>& packet)
{
    return m_state->Process(packet);
}

} // namespace ns3::innet
