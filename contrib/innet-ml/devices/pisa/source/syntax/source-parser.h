// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_PARSER_H
#define INNET_SOURCE_PARSER_H

#include "source-lexer.h"
#include "source-tree.h"

namespace ns3::innet::pisa::source
{

/// Recursive descent over the tokens. Internal: see Parse.
class Parser
{
  public:
    /// Splits @p source into tokens.
    explicit Parser(const SourceText& source);
    /// @return all declarations
    std::vector<Node> Run();

  private:
    /// One more level of nesting, while it lives. Names declared in it end with it.
    class Level
    {
      public:
        explicit Level(Parser& parser);
        ~Level();

      private:
        Parser& m_parser; ///< whose level it is
        size_t m_names;   ///< how many had been declared before
    };

    // source-parser.cc
    const Token& Peek(size_t ahead = 0) const;
    const Token& Take();
    bool Is(std::string_view text, size_t ahead = 0) const;
    bool Accept(std::string_view text);
    void Expect(std::string_view text);
    [[noreturn]] void Expected(const std::string& what) const;
    bool IsName(size_t ahead = 0) const;
    std::string TakeName();
    void TakeName(Node& node);
    void Declare(const std::string& name, bool isType);
    bool IsTypeName(size_t ahead) const;
    bool BeginsType(size_t ahead = 0) const;
    std::vector<Note> ParseNotes();
    void ParseNoteWords(Note& note, std::string_view close);
    Node Begin(Node::Kind kind, std::vector<Note> notes = {}) const;

    // source-parse-expressions.cc
    Phrase Make(Phrase::Form form, Position at, std::string_view text = "") const;
    void Attach(Phrase& whole, Phrase part) const;
    Phrase Wrap(Phrase::Form form, Phrase first, std::string_view text = "") const;
    Phrase ParseType();
    Phrase ParseDimensions(Phrase type);
    Phrase ParseBaseType();
    Phrase ParseTypeArguments(Phrase base);
    Phrase ParseName();
    Phrase ParseExpression();
    std::string PeekOperator() const;
    Phrase ParseBinary(int weakest);
    Phrase ParseUnary();
    Phrase ParsePostfix();
    Phrase ParsePrimary();
    void ParseItems(Phrase& whole, std::string_view close);
    Phrase ParseSimpleKeySet();
    Phrase ParseKeySet();

    // source-parse-statements.cc
    void ParseBlock(std::vector<Node>& body);
    void ParseStatement(std::vector<Node>& body);
    void ParseBranch(std::vector<Node>& body);
    bool BeginsDeclaration();
    void ParseSimpleStatement(Node& node);
    void ParseSwitch(Node& node);
    void ParseFor(Node& node);
    void ParseState(Node& node);

    // source-parse-declarations.cc
    Node ParseDeclaration(std::vector<Node>& siblings, std::vector<Note> notes);
    void ParseTyped(Node& node);
    void ParseTypedef(Node& node, std::vector<Node>& siblings);
    void ParseStruct(Node& node);
    void ParseEnumerators(Node& node);
    void ParseExtern(Node& node);
    void ParseSignature(Node& node);
    void ParseTypeParameters(Node& node);
    std::vector<Node> ParseParameters();
    void ParseProgrammable(Node& node);
    void ParseTable(Node& node);
    void ParseRow(const std::string& property, Node& row);

    const SourceText& m_source;  ///< for messages
    std::vector<Token> m_tokens; ///< all of them
    size_t m_next = 0;           ///< the first that has not been taken
    uint32_t m_depth = 0;        ///< the Levels that live
    std::map<std::string, std::vector<bool>, std::less<>> m_isType; ///< by name, the innermost last
    std::vector<std::vector<bool>*> m_declared; ///< into m_isType, in the order of declaration
};

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_PARSER_H
