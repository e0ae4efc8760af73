//! Generates random TypeScript programs that are hard to parse and to instrument. `compare.cjs` defines their variables.

use fastrand::Rng;

// In these templates, `§` stands for an operand, `±` for an operator, `€` for an expression and `¶` for a statement.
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

/// Returns the program for a seed, as a function named `main`.
pub(super) fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    format!("function main() {{\n{}}}\n", expand("¶¶¶", 4, &mut random))
}

fn expand(template: &str, depth: usize, random: &mut Rng) -> String {
    let mut text = String::new();
    for character in template.chars() {
        let goes_deeper = depth > 0 && random.bool();
        let templates = match character {
            '±' => OPERATORS,
            '§' if goes_deeper => OPERANDS,
            '§' => ATOMS,
            '€' => EXPRESSIONS,
            '¶' if goes_deeper => STATEMENTS,
            '¶' => SIMPLE_STATEMENTS,
            _ => {
                text.push(character);
                continue;
            }
        };
        text += &expand(templates[random.usize(..templates.len())], depth.saturating_sub(1), random);
        if templates == SIMPLE_STATEMENTS {
            text += ENDINGS[random.usize(..ENDINGS.len())];
        }
    }
    text
}
