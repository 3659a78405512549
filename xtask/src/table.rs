//! Markdown tables, padded so that they also read well in a terminal.

/// A column of numbers is aligned to the right.
pub fn markdown<const N: usize>(header: [&str; N], rows: &[[String; N]]) -> String {
    let columns: [Column; N] = std::array::from_fn(|index| {
        let cells = || rows.iter().map(move |row| &row[index]);
        Column {
            width: cells().map(|cell| cell.chars().count()).fold(header[index].len(), usize::max),
            is_numeric: cells().all(|cell| cell.chars().all(|c| "0123456789,.×-±%*".contains(c))),
        }
    });
    let line = |cells: &[String; N]| {
        let padded = cells.iter().zip(&columns).map(|(cell, column)| column.pad(cell));
        format!("| {} |\n", padded.collect::<Vec<_>>().join(" | "))
    };
    let head = [header.map(String::from), columns.each_ref().map(Column::rule)];
    head.iter().chain(rows).map(line).collect()
}

struct Column {
    width: usize,
    is_numeric: bool,
}

impl Column {
    fn pad(&self, cell: &str) -> String {
        let width = self.width;
        if self.is_numeric { format!("{cell:>width$}") } else { format!("{cell:width$}") }
    }

    fn rule(&self) -> String {
        "-".repeat(self.width - 1) + if self.is_numeric { ":" } else { "-" }
    }
}

/// `4096000` as `4,096,000`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
