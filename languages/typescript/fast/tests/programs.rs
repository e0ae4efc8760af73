//! Random TypeScript programs, full of what is hard to parse and to switch. `compare.cjs` defines their names.

use fastrand::Rng;

/// In a form, `§` stands for an operand, `€` for an expression and `¶` for a statement.
const ATOMS: &[&str] = &["a", "b", "c", "0", "2", "0x1f", "1.5", "true", "'é'", "o.n", "o!.n", "none?.n", "a++", "--b"];
const OPERANDS: &[&str] = &[
    "(€)",
    "log(€)",
    "log<number>(€)",
    "o.self!.n",
    "o?.self.get(€)",
    "none?.self.get(€)",
    "o.get?.(€)",
    "(o?.get)(€)",
    "o?.['n']",
    "[€, 3].slice(1).length",
    "[§].some((x) => €)",
    "`<${€}>`.trim()",
    "Math.min(€, €)",
    "({ n: € }).n",
    "(€ as number)",
    "(€ satisfies unknown)",
    "(§ ?? §)",
    "(a ** §)",
    "!§",
    "- §",
    "~§",
    "typeof §",
];
const OPERATORS: &[&str] =
    &["+", "-", "*", "/", "%", "<", "<=", ">=", "===", "!=", "&&", "||", "&", "|", "^", "<<", ">>", ">>>"];
const EXPRESSIONS: &[&str] = &["§", "§ ± §", "§ ± §", "§ ± § ± §", "§ ? € : €", "§ && § as any === §", "'n' in o"];
const SIMPLE_STATEMENTS: &[&str] =
    &["log(€)", "a = €", "b += €", "c *= €", "o.n--", "o?.get(€)", "delete o?.spare", "a = € as number", "log(b)!"];
const ENDINGS: &[&str] = &[";\n", "\n", " // remark\n", " /* remark */\n"];
const STATEMENTS: &[&str] = &[
    "if (€) ¶",
    "if (€) { ¶ } else ¶",
    "if (€) return €\n",
    "if (§ === 2) throw €\n",
    "for (const x of [1, 2]) ¶",
    "for (let i = 0; i < 2; i++) { log(i); ¶ }",
    "do { log(0); ¶ } while (false)\n",
    "switch (€) { case 0: case true: ¶ break; case o.n: ¶ default: ¶ }",
    "try { ¶ ¶ } catch { log('caught') }",
    "log((function (x = €): number { ¶ return € })())\n",
    "o.f = () => function () { 'use strict'; ¶ } // remark\n",
];

pub(super) fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    format!("function main() {{\n{}}}\n", expand("¶¶¶", 4, &mut random))
}

fn expand(form: &str, depth: usize, random: &mut Rng) -> String {
    let mut text = String::new();
    for letter in form.chars() {
        let goes_deeper = depth > 0 && random.bool();
        let forms = match letter {
            '±' => OPERATORS,
            '§' if goes_deeper => OPERANDS,
            '§' => ATOMS,
            '€' => EXPRESSIONS,
            '¶' if goes_deeper => STATEMENTS,
            '¶' => SIMPLE_STATEMENTS,
            _ => {
                text.push(letter);
                continue;
            }
        };
        text += &expand(forms[random.usize(..forms.len())], depth.saturating_sub(1), random);
        if forms == SIMPLE_STATEMENTS {
            text += ENDINGS[random.usize(..ENDINGS.len())];
        }
    }
    text
}
