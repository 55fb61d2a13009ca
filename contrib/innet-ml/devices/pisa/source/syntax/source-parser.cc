// SPDX-License-Identifier: GPL-2.0-only

#include "source-parser.h"

#include "ns3/innet-text.h"

#include <set>
#include <utility>

namespace ns3::innet::pisa::source
{

const Note*
Node::FindNote(std::string_view wanted) const
{
    for (const Note& note : notes)
    {
        if (note.name == wanted)
        {
            return &note;
        }
    }
    return nullptr;
}

std::vector<Node>
Parse(const SourceText& source)
{
    return Parser(source).Run();
}

Parser::Level::Level(Parser& parser)
    : m_parser(parser),
      m_names(parser.m_declared.size())
{
    if (++parser.m_depth > MAX_NESTING)
    {
        parser.m_source.Fail(parser.Peek().at,
                             Concat("this is nested more than ", MAX_NESTING, " deep"));
    }
}

Parser::Level::~Level()
{
    --m_parser.m_depth;
    for (; m_parser.m_declared.size() > m_names; m_parser.m_declared.pop_back())
    {
        m_parser.m_declared.back()->pop_back();
    }
}

Parser::Parser(const SourceText& source)
    : m_source(source),
      m_tokens(Tokenize(source))
{
}

std::vector<Node>
Parser::Run()
{
    std::vector<Node> declarations;
    while (Peek().kind != Token::END)
    {
        std::vector<Note> notes = ParseNotes();
        if ((Is("header_type") || Is("field_list")) && !IsTypeName(0))
        {
            m_source.Refuse(Peek().at, "P4-14");
        }
        if (!Accept(";") && Peek().kind != Token::END)
        {
            Node node = ParseDeclaration(declarations, std::move(notes));
            declarations.push_back(std::move(node));
        }
    }
    return declarations;
}

const Token&
Parser::Peek(size_t ahead) const
{
    return m_tokens[std::min(m_next + ahead, m_tokens.size() - 1)];
}

const Token&
Parser::Take()
{
    const Token& token = Peek();
    m_next += token.kind == Token::END ? 0 : 1;
    return token;
}

bool
Parser::Is(std::string_view text, size_t ahead) const
{
    return Peek(ahead).text == text;
}

bool
Parser::Accept(std::string_view text)
{
    const bool found = Is(text);
    m_next += found ? 1 : 0;
    return found;
}

void
Parser::Expect(std::string_view text)
{
    if (!Accept(text))
    {
        Expected(Quote(text));
    }
}

void
Parser::Expected(const std::string& what) const
{
    const bool atEnd = Peek().kind == Token::END;
    m_source.Fail(Peek().at,
                  Concat("expected ",
                         what,
                         ", but ",
                         atEnd ? "the program ends" : "found " + Quote(Peek().text)));
}

bool
Parser::IsName(size_t ahead) const
{
    static const std::set<std::string_view> reserved = {
        "_",        "abstract", "action",     "bit",    "bool",         "break",      "const",
        "continue", "control",  "default",    "else",   "enum",         "error",      "exit",
        "extern",   "false",    "for",        "header", "header_union", "if",         "in",
        "inout",    "int",      "match_kind", "out",    "package",      "parser",     "return",
        "select",   "string",   "struct",     "switch", "table",        "transition", "true",
        "tuple",    "typedef",  "value_set",  "varbit", "void"};
    return Peek(ahead).kind == Token::WORD && reserved.count(Peek(ahead).text) == 0;
}

std::string
Parser::TakeName()
{
    if (!IsName())
    {
        Expected("a name");
    }
    return std::string(Take().text);
}

void
Parser::TakeName(Node& node)
{
    node.at = node.end = Peek().at;
    node.name = TakeName();
}

void
Parser::Declare(const std::string& name, bool isType)
{
    m_declared.push_back(&m_isType[name]);
    m_declared.back()->push_back(isType);
}

bool
Parser::IsTypeName(size_t ahead) const
{
    const bool outermost = Is(".", ahead);
    const auto found = m_isType.find(Peek(ahead + (outermost ? 1 : 0)).text);
    return found != m_isType.end() && !found->second.empty() &&
           (outermost ? found->second.front() : found->second.back());
}

/// A type's name before a dot begins an expression: `error.NoMatch`.
bool
Parser::BeginsType(size_t ahead) const
{
    for (const char* keyword :
         {"bit", "int", "bool", "varbit", "string", "void", "tuple", "match_kind"})
    {
        if (Is(keyword, ahead))
        {
            return true;
        }
    }
    return (Is("list", ahead) && Is("<", ahead + 1) && BeginsType(ahead + 2)) ||
           ((Is("error", ahead) || IsTypeName(ahead)) &&
            !Is(".", ahead + (Is(".", ahead) ? 2 : 1)));
}

std::vector<Note>
Parser::ParseNotes()
{
    std::vector<Note> notes;
    while (Is("@"))
    {
        Note& note = notes.emplace_back();
        note.at = Take().at;
        const bool isPragma = Accept("pragma");
        if (Peek().kind != Token::WORD)
        {
            Expected("the name of an annotation");
        }
        note.name = Take().text;
        if (isPragma)
        {
            ParseNoteWords(note, "");
        }
        else if ((note.name == "name" || note.name == "priority" || note.name == "field_list" ||
                  note.name == "stage") &&
                 Accept("("))
        {
            Phrase list;
            ParseItems(list, ")");
            note.values = std::move(list.parts);
        }
        else if (Is("(") || Is("["))
        {
            ParseNoteWords(note, Take().text == "(" ? ")" : "]");
        }
    }
    return notes;
}

/// Commas part the arguments of an annotation. Blanks part those of a pragma, which has no @p
/// close.
void
Parser::ParseNoteWords(Note& note, std::string_view close)
{
    Position end = 0;
    bool isNew = true;
    for (int depth = 0; close.empty() ? !Peek().beginsLine : depth > 0 || !Accept(close);)
    {
        if (Peek().kind == Token::END)
        {
            Expected(Quote(close));
        }
        depth += Is("(") || Is("[") || Is("{") ? 1 : Is(")") || Is("]") || Is("}") ? -1 : 0;
        const Token& token = Take();
        if (depth == 0 && token.text == ",")
        {
            isNew = true;
            continue;
        }
        if (std::exchange(isNew, false) || (close.empty() && token.at != end))
        {
            note.words.emplace_back();
        }
        note.words.back() +=
            token.kind == Token::STRING ? token.text.substr(1, token.text.size() - 2) : token.text;
        end = token.at + token.text.size();
    }
}

Node
Parser::Begin(Node::Kind kind, std::vector<Note> notes) const
{
    Node node;
    node.kind = kind;
    node.at = Peek().at;
    node.notes = std::move(notes);
    return node;
}

} // namespace ns3::innet::pisa::source
