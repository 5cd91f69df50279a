//! Names for new blocks. Assembly shows them in comments, where no printer of IR has made them unique.

use passlens_ir::{Body, Context, HashMap, HashSet, Name};

pub struct Labels {
    taken: HashSet<Name>,
    uses: HashMap<String, u32>,
}

impl Labels {
    pub fn of(body: &Body) -> Self {
        Self { taken: body.blocks().map(|block| body.block_name(block)).collect(), uses: HashMap::default() }
    }

    pub fn fresh(&mut self, ctx: &Context, text: &str) -> Name {
        let uses = self.uses.entry(text.into()).or_default();
        loop {
            *uses += 1;
            let name = Name::Text(if *uses == 1 { ctx.symbol(text) } else { ctx.symbol(format!("{text}{uses}")) });
            if self.taken.insert(name) {
                return name;
            }
        }
    }
}
