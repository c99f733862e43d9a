// Pokémon Showdown as a simulator for `tune --command`. Its stats are in species.csv.
//
// A game is one species against another, each with four fixed moves and a scripted player.

const readline = require("readline");
const { Battle, Dex } = require("@pkmn/sim");

// Each species' ability, and then its moves.
const SETS = {
  Venusaur: ["Overgrow", "gigadrain", "sludgebomb", "earthpower", "bodyslam"],
  Charizard: ["Blaze", "flamethrower", "airslash", "dragonpulse", "focusblast"],
  Blastoise: ["Torrent", "hydropump", "icebeam", "darkpulse", "aurasphere"],
  Pikachu: ["Static", "thunderbolt", "surf", "irontail", "playrough"],
  Alakazam: ["Synchronize", "psychic", "shadowball", "focusblast", "energyball"],
  Machamp: ["Guts", "crosschop", "stoneedge", "knockoff", "icepunch"],
  Gengar: ["Cursed Body", "shadowball", "sludgebomb", "thunderbolt", "focusblast"],
  Snorlax: ["Thick Fat", "bodyslam", "crunch", "earthquake", "firepunch"],
  Dragonite: ["Inner Focus", "dragonclaw", "earthquake", "firepunch", "ironhead"],
  Golem: ["Rock Head", "earthquake", "stoneedge", "firepunch", "bodyslam"],
};
const BASE_STATS = ["hp", "atk", "def", "spa", "spd", "spe"];
const MOST_TURNS = 100; // After these, a game is a draw.
const CHANCE_OF_ANY_MOVE = 0.2;
const SAME_TYPE_BONUS = 1.5;

const byStat = (valueOf) => Object.fromEntries(BASE_STATS.map((stat) => [stat, valueOf(stat)]));

// Numbers from 0 to 1, by the minimal standard generator of Park and Miller.
function generator(seed) {
  const modulus = 2 ** 31 - 1;
  let state = (seed % (modulus - 1)) + 1;
  return () => (state = (state * 48271) % modulus) / modulus;
}

// A format without rules, in which each species has these base stats.
function formatWith(stats) {
  const custom = Dex.formats.get("gen9customgame");
  return Object.assign(Object.create(Object.getPrototypeOf(custom)), custom, {
    name: "tune",
    id: "tune",
    ruleset: [],
    ruleTable: null,
    debug: false,
    onModifySpecies: (species) => ({
      ...species,
      baseStats: byStat((stat) => stats[species.name][stat]),
    }),
  });
}

function team(species, level) {
  const [ability, ...moves] = SETS[species];
  const training = { nature: "Serious", evs: byStat(() => 84), ivs: byStat(() => 31) };
  return [{ name: species, species, ability, moves, level, item: "", gender: "M", ...training }];
}

function expectedDamage(move, me, foe) {
  const [attack, defence] = move.category === "Physical" ? ["atk", "def"] : ["spa", "spd"];
  const accuracy = move.accuracy === true ? 100 : move.accuracy;
  const bonus = me.types.includes(move.type) ? SAME_TYPE_BONUS : 1;
  const effect = 2 ** Dex.getEffectiveness(move.type, foe);
  const ratio = me.storedStats[attack] / foe.storedStats[defence];
  return move.basePower * accuracy * bonus * effect * ratio;
}

// The move with the most expected damage, or at times any move that can hit.
function choice(me, foe, random) {
  const moves = me.moveSlots
    .filter((slot) => !slot.disabled && slot.pp)
    .map((slot) => Dex.moves.get(slot.id))
    .filter((move) => Dex.getImmunity(move.type, foe));
  if (!moves.length) return "default";
  if (random() < CHANCE_OF_ANY_MOVE) return `move ${moves[Math.floor(random() * moves.length)].id}`;
  const damages = moves.map((move) => expectedDamage(move, me, foe));
  return `move ${moves[damages.indexOf(Math.max(...damages))].id}`;
}

function wins({ stats, a, b, games, seed }) {
  const random = generator(seed);
  const format = formatWith(stats);
  let won = 0;
  for (let game = 0; game < games; game++) {
    const battle = new Battle({
      format,
      seed: Array.from({ length: 4 }, () => Math.floor(random() * 2 ** 16)).join(","),
      p1: { name: "a", team: team(a, stats[a].level) },
      p2: { name: "b", team: team(b, stats[b].level) },
    });
    while (!battle.ended && battle.turn < MOST_TURNS) {
      const [first, second] = [battle.p1.active[0], battle.p2.active[0]];
      battle.makeChoices(choice(first, second, random), choice(second, first, random));
    }
    won += { a: 1, b: 0 }[battle.winner] ?? 0.5;
  }
  return won;
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  console.log(JSON.stringify({ wins: wins(JSON.parse(line)) }));
});
