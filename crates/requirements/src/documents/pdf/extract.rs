//! Extracts the positioned text of each page with pdf-inspector.

use std::collections::HashSet;

use pdf_inspector::types::ItemType;
use pdf_inspector::{PdfError, TextItem};
use rayon::prelude::*;

use super::line::TextRun;
use crate::documents::DocumentFault;
use crate::documents::builder::STRUCK;

const MAX_PAGES: usize = 5000;
/// The most threads that extract pages at once. Each parses the whole PDF for itself, so more threads use more memory.
const MAX_WORKERS: usize = 4;
const MIN_PAGES_PER_WORKER: usize = 8;
const MAX_PARSED_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Page {
    pub runs: Vec<TextRun>,
    /// Whether the page has a picture large enough to be a scanned page. If the page also has no text, the user is told
    /// that it is a picture and could not be read.
    pub has_large_picture: bool,
}

pub fn pages(bytes: &[u8]) -> Result<Vec<Page>, DocumentFault> {
    // The page count comes from the lopdf library, and the text from the pdf-inspector library. The second can repair
    // some files that the first cannot open, so a failure here gives a count of 0 instead of an error.
    let count = lopdf::Document::load_metadata_mem(bytes).map_or(0, |metadata| metadata.page_count as usize);
    let too_long = || DocumentFault::TooLarge(format!("the limit is {MAX_PAGES} pages"));
    if count > MAX_PAGES {
        return Err(too_long());
    }
    let shares: Result<Vec<_>, _> = shares(count, bytes.len())
        .par_iter()
        .map(|share| pdf_inspector::extractor::extract_text_with_positions_mem_pages(bytes, share.as_ref()))
        .collect();
    let mut pages: Vec<Page> = std::iter::repeat_with(Page::default).take(count).collect();
    for item in shares.map_err(fault)?.into_iter().flatten() {
        let number = (item.page as usize).max(1);
        if number > MAX_PAGES {
            return Err(too_long());
        }
        pages.resize_with(pages.len().max(number), Page::default);
        pages[number - 1].add(item);
    }
    pages.iter_mut().for_each(Page::drop_coarse_tags);
    Ok(pages)
}

/// Divides a PDF's pages among threads, and returns one set of page numbers for each thread. A small job gives a single
/// `None`, meaning that one thread reads every page. The page count `pages` may be too low in a damaged file, so the
/// sets also include higher numbers.
fn shares(pages: usize, bytes: usize) -> Vec<Option<HashSet<u32>>> {
    let workers =
        rayon::current_num_threads().min(MAX_WORKERS).min(pages / MIN_PAGES_PER_WORKER).min(MAX_PARSED_BYTES / bytes);
    if workers < 2 {
        return vec![None];
    }
    let share = |worker| (1..=MAX_PAGES as u32 + 1).filter(|page| *page as usize % workers == worker).collect();
    (0..workers).map(|worker| Some(share(worker))).collect()
}

fn fault(error: PdfError) -> DocumentFault {
    match error {
        PdfError::Encrypted => DocumentFault::Encrypted,
        _ => DocumentFault::Damaged("its pages are cut short or corrupt".into()),
    }
}

impl Page {
    /// Clears `content_id`, the PDF's own hint of which text belongs to one paragraph, if the page has fewer than four
    /// distinct ids. Some programs give a whole page one id, which would merge its paragraphs.
    fn drop_coarse_tags(&mut self) {
        let content_ids: HashSet<i64> = self.runs.iter().filter_map(|run| run.content_id).collect();
        if content_ids.len() < 4 {
            self.runs.iter_mut().for_each(|run| run.content_id = None);
        }
    }

    fn add(&mut self, item: TextItem) {
        let slant = item.rotation.rem_euclid(360.0);
        let upright = !(5.0..355.0).contains(&slant);
        let placed = [item.x, item.y, item.width, item.font_size].iter().all(|value| value.is_finite());
        match item.item_type {
            ItemType::Image => self.has_large_picture |= item.width.abs() > 300.0 && item.height.abs() > 300.0,
            // Rotated text is skipped, since it is usually a watermark or a stamp.
            ItemType::Text if upright && placed && !item.text.trim().is_empty() => self.runs.push(TextRun {
                text: if item.is_strikeout { STRUCK.into() } else { item.text },
                left: item.x,
                right: item.x + item.width.max(0.0),
                y: item.y - item.baseline_shift,
                size: item.font_size.max(1.0),
                bold: item.is_bold,
                content_id: item.mcid,
            }),
            _ => {}
        }
    }
}
