//! The plot of speed against the size of a call. Both axes are logarithmic.

use std::fmt::Write;

use anyhow::Result;
use workloads::{Point, Row};

use super::boards::{Board, PI_1, PI_2, PI_3};
use super::data::{Data, LARGEST_CALL, SWEPT, measured_amounts};
use super::end_to_end::System;
use super::table::size;
use crate::generated::File;

const WIDTH: f64 = 380.0;
const HEIGHT: f64 = 320.0;
const LEFT: f64 = 65.0;
const TOP: f64 = 65.0;
const PANEL_PITCH: f64 = WIDTH + 70.0;
const SPEEDS: [f64; 9] = [0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0];

const INK: &str = "#222";
/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [(&Board, &str); 3] = [(&PI_3, "#0072b2"), (&PI_2, "#009e73"), (&PI_1, "#d55e00")];
const SOLID: &str = "none";
const DASHED: &str = "6 4";

pub(super) fn file(data: &Data) -> Result<File> {
    let (width, height) = (2.0 * PANEL_PITCH + 25.0, TOP + HEIGHT + 90.0);
    let title = "Modelled speed against the size of a call";
    let mut svg = Svg(format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' width='{width}' \
         height='{height}' font-family='sans-serif' font-size='13'>\n<title>{title}</title>\n\
         <rect width='{width}' height='{height}' fill='white'/>\n"
    ));
    svg.text((width / 2.0, 24.0), "middle", title)?;
    for (index, row) in SWEPT.into_iter().enumerate() {
        let left = LEFT + index as f64 * PANEL_PITCH;
        axes(&mut svg, left, row)?;
        curves(&mut svg, left, data, row)?;
    }
    legend(&mut svg, height - 20.0)?;
    Ok(File {
        path: "docs/performance/speed.svg".into(),
        text: svg.0 + "</svg>\n",
    })
}

fn place(left: f64, bytes: usize, speed: f64) -> (f64, f64) {
    let along = |value: f64, least: f64, most: f64| (value / least).ln() / (most / least).ln();
    let x = along(bytes as f64, 16.0, LARGEST_CALL as f64);
    let y = along(speed, SPEEDS[0], SPEEDS[SPEEDS.len() - 1]);
    (left + x * WIDTH, TOP + (1.0 - y) * HEIGHT)
}

fn axes(svg: &mut Svg, left: f64, row: Row) -> Result<()> {
    const GRID: &str = "#e4e4e4";
    for speed in SPEEDS {
        let (x, y) = place(left, 16, speed);
        svg.line(&[(x, y), (x + WIDTH, y)], GRID, SOLID)?;
        svg.text((x - 8.0, y + 4.0), "end", &speed.to_string())?;
    }
    for log in (4..=LARGEST_CALL.ilog2()).step_by(4) {
        let (x, y) = place(left, 1 << log, SPEEDS[0]);
        svg.line(&[(x, y), (x, TOP)], GRID, SOLID)?;
        svg.text((x, y + 20.0), "middle", &size(f64::from(1 << log)))?;
    }
    let middle = left + WIDTH / 2.0;
    svg.text((left - 8.0, TOP - 14.0), "end", "MB/s")?;
    svg.text((middle, TOP - 14.0), "middle", &row.to_string())?;
    svg.text((middle, TOP + HEIGHT + 40.0), "middle", "size of a call")
}

fn curves(svg: &mut Svg, left: f64, data: &Data, row: Row) -> Result<()> {
    let mut curve = |colour, dashes, seconds: &dyn Fn(Point) -> Result<f64>| {
        let mut places = Vec::new();
        for amount in measured_amounts(row) {
            let point = Point::later(row, amount);
            let speed = point.speed(seconds(point)?);
            places.extend((speed >= SPEEDS[0]).then(|| place(left, amount, speed)));
        }
        svg.line(&places, colour, dashes)
    };
    curve(INK, SOLID, &|point| {
        Ok(data.gpu(point, false)?.gpu_seconds())
    })?;
    for (board, colour) in COLOURS {
        let system = System::new(data, board);
        curve(colour, SOLID, &|point| Ok(system.on_gpu(point)?.wall))?;
        curve(colour, DASHED, &|point| system.on_cpu(point))?;
    }
    Ok(())
}

fn legend(svg: &mut Svg, y: f64) -> Result<()> {
    let mut entries = vec![("GPU alone".to_owned(), INK, SOLID)];
    entries.extend(
        COLOURS.map(|(board, colour)| (format!("{}, end to end", board.name), colour, SOLID)),
    );
    entries.push(("that board's CPU fallback".to_owned(), "#777", DASHED));
    for (index, (name, colour, dashes)) in entries.into_iter().enumerate() {
        let x = LEFT + 160.0 * index as f64;
        svg.line(&[(x, y - 4.0), (x + 26.0, y - 4.0)], colour, dashes)?;
        svg.text((x + 32.0, y), "start", &name)?;
    }
    Ok(())
}

struct Svg(String);

impl Svg {
    fn line(&mut self, places: &[(f64, f64)], colour: &str, dashes: &str) -> Result<()> {
        let places: Vec<_> = places
            .iter()
            .map(|(x, y)| format!("{x:.1},{y:.1}"))
            .collect();
        Ok(writeln!(
            self.0,
            "<polyline points='{}' fill='none' stroke='{colour}' stroke-width='1.8' \
             stroke-dasharray='{dashes}'/>",
            places.join(" ")
        )?)
    }

    fn text(&mut self, (x, y): (f64, f64), anchor: &str, text: &str) -> Result<()> {
        Ok(writeln!(
            self.0,
            "<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}' fill='{INK}'>{text}</text>"
        )?)
    }
}
