// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-lexer.h"

#include <algorithm>
#include <charconv>

namespace ns3::innet::nesoi
{
namespace
{

bool
IsDigit(char c)
{
    return c >= '0' && c <= '9';
}

bool
IsWordCharacter(char c)
{
    return IsDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

class Lexer
{
  public:
    Lexer(std::string_view text, uint32_t file, Diagnostics& diagnostics)
        : m_text(text),
          m_file(file),
          m_diagnostics(diagnostics)
    {
    }

    std::vector<Token> Run()
    {
        for (SkipBlanks(); m_next < m_text.size() && !m_diagnostics.Full(); SkipBlanks())
        {
            if (IsDigit(Peek()))
            {
                ReadNumber();
            }
            else if (IsWordCharacter(Peek()))
            {
                Push(Token::Kind::Word, WordEnd(m_next));
            }
            else
            {
                ReadSymbol();
            }
        }
        // The end is shown just after the last token, where the missing one belongs.
        m_next = m_tokens.empty() ? 0 : m_tokens.back().at.offset + m_tokens.back().text.size();
        Push(Token::Kind::End, m_next);
        return std::move(m_tokens);
    }

  private:
    char At(size_t offset) const
    {
        return offset < m_text.size() ? m_text[offset] : '\0';
    }

    char Peek() const
    {
        return At(m_next);
    }

    Location Here() const
    {
        return {m_file, static_cast<uint32_t>(m_next)};
    }

    size_t WordEnd(size_t offset) const
    {
        while (IsWordCharacter(At(offset)))
        {
            ++offset;
        }
        return offset;
    }

    Token& Push(Token::Kind kind, size_t end)
    {
        if (end - m_next > MAX_NAME_LENGTH)
        {
            m_diagnostics.Error(Here(),
                                "a name or number may have at most " +
                                    std::to_string(MAX_NAME_LENGTH) + " characters");
        }
        m_tokens.push_back({kind, m_text.substr(m_next, end - m_next), Here(), m_startsLine, 0, 0});
        m_next = end;
        m_startsLine = false;
        return m_tokens.back();
    }

    void SkipBlanks()
    {
        while (m_next < m_text.size())
        {
            const std::string_view pair = m_text.substr(m_next, 2);
            if (pair == "//")
            {
                m_next = std::min(m_text.find_first_of("\r\n", m_next), m_text.size());
            }
            else if (pair == "/*")
            {
                const size_t end = m_text.find("*/", m_next + 2);
                if (end == std::string_view::npos)
                {
                    m_diagnostics.Error(Here(), "this comment is never closed");
                }
                m_next = end == std::string_view::npos ? m_text.size() : end + 2;
            }
            else if (pair == "\xc2\xa0") // the no-break space of text copied from a PDF
            {
                m_next += 2;
            }
            else if (std::string_view(" \t\r\n\f\v").find(Peek()) != std::string_view::npos)
            {
                m_startsLine = m_startsLine || Peek() == '\n';
                ++m_next;
            }
            else
            {
                return;
            }
        }
    }

    void ReadNumber()
    {
        const bool hex = Peek() == '0' && (At(m_next + 1) == 'x' || At(m_next + 1) == 'X');
        size_t end = WordEnd(m_next);
        if (!hex && At(end) == '.' && IsDigit(At(end + 1)))
        {
            end = WordEnd(end + 1);
        }
        if (!hex && (At(end - 1) == 'e' || At(end - 1) == 'E') &&
            (At(end) == '-' || At(end) == '+'))
        {
            end = WordEnd(end + 1);
        }
        const bool real = !hex && m_text.substr(m_next, end - m_next).find_first_of(".eE") !=
                                      std::string_view::npos;
        Token& token = Push(real ? Token::Kind::Real : Token::Kind::Integer, end);
        const char* first = token.text.data() + (hex ? 2 : 0);
        const char* last = token.text.data() + token.text.size();
        const auto result = real ? std::from_chars(first, last, token.real)
                                 : std::from_chars(first, last, token.integer, hex ? 16 : 10);
        token.real = real ? token.real : static_cast<double>(token.integer);
        if (result.ec == std::errc::result_out_of_range)
        {
            m_diagnostics.Error(token.at, "this number does not fit 64 bits");
        }
        else if (result.ec != std::errc() || result.ptr != last)
        {
            m_diagnostics.Error(token.at, Quoted(std::string(token.text)) + " is not a number");
        }
    }

    void ReadSymbol()
    {
        for (const std::string_view pair : {"<=", ">=", "==", "!=", "&&", "||"})
        {
            if (m_text.substr(m_next, 2) == pair)
            {
                Push(Token::Kind::Symbol, m_next + 2);
                return;
            }
        }
        if (std::string_view("{}()<>;:,.=+-*/%!?").find(Peek()) != std::string_view::npos)
        {
            Push(Token::Kind::Symbol, m_next + 1);
            return;
        }
        const bool visible = Peek() > ' ' && Peek() < 0x7f;
        m_diagnostics.Error(Here(),
                            visible
                                ? "unexpected character " + Quoted({Peek()})
                                : "only comments may hold characters other than printable ASCII");
        do
        {
            ++m_next;
        } while ((static_cast<unsigned char>(Peek()) & 0x80) != 0);
    }

    std::string_view m_text;
    uint32_t m_file;
    Diagnostics& m_diagnostics;
    size_t m_next = 0;
    bool m_startsLine = true;
    std::vector<Token> m_tokens;
};

} // namespace

std::vector<Token>
Tokenise(std::string_view text, uint32_t file, Diagnostics& diagnostics)
{
    if (text.size() > MAX_SOURCE_BYTES)
    {
        diagnostics.Error({file, 0},
                          "a source file may have at most " + std::to_string(MAX_SOURCE_BYTES) +
                              " bytes");
        text = {};
    }
    return Lexer(text, file, diagnostics).Run();
}

} // namespace ns3::innet::nesoi
