//! Builds the ffmpeg filters that give any clip a constant frame rate and ordinary (SDR) colour. It does no I/O.

use super::clip::Hdr;

/// Frames a second on the grid that uneven frames are first put on. Every usual rate divides it.
const FINE_RATE: u32 = 600;
/// The brightness of white paper in HDR, in nits (ITU-R BT.2408).
const PAPER_NITS: f64 = 203.0;
/// The brightness that becomes full white, which is the most that HLG has.
const PEAK_NITS: f64 = 1000.0;
/// Light up to this share of white paper's is kept as it is, and the rest is squeezed in above it.
const KNEE: f64 = 0.5;
/// From BT.2020's primaries to BT.709's, in linear light (ITU-R BT.2407).
const GAMUT: &str = "colorchannelmixer=rr=1.6605:rg=-0.5876:rb=-0.0728:gr=-0.1246:gg=1.1329:gb=-0.0083\
    :br=-0.0182:bg=-0.1006:bb=1.1187";
/// Puts BT.2020's luminance into all three channels.
const LUMINANCE: &str = "colorchannelmixer=rr=0.2627:rg=0.678:rb=0.0593:gr=0.2627:gg=0.678:gb=0.0593\
    :br=0.2627:bg=0.678:bb=0.0593";

/// Returns filters that give what is on show from `start` on, at `fps` and without end.
///
/// A screen recording has no frames while nothing moves. What is on show at some moment may then be a frame from long
/// before, and the last frame may have to last for as long as the sound goes on.
pub fn steady(start: f64, fps: Option<f64>) -> String {
    let fps = fps.unwrap_or(FINE_RATE.into());
    format!(
        "fps={FINE_RATE}:eof_action=pass,tpad=stop_mode=clone:stop=-1,setpts=PTS-{start:.6}/TB,fps={fps:.5}:start_time=0"
    )
}

/// Scales HDR to this size and turns it into BT.709, as RGB. `input` keeps its labels apart from those of other pieces.
///
/// It uses only filters that every ffmpeg has. The usual `tonemap` needs `zscale`, which many builds lack.
pub fn tone_mapped(hdr: Hdr, input: usize, width: u32, height: u32) -> String {
    // These are the curves of ITU-R BT.2100, from the signal to light as a share of the peak.
    let to_light = match hdr {
        Hdr::Hlg => {
            let context = curve("if(lte(X,0.5),X*X/3,(exp((X-0.55991073)/0.17883277)+0.28466892)/12)");
            // A display multiplies the scene's light by a power of its luminance.
            let gain = curve("pow(X,0.2)");
            format!(
                "{context},split[scene{input}][copy{input}];[copy{input}]{LUMINANCE},{gain}[gain{input}];\
                 [scene{input}][gain{input}]blend=all_mode=multiply"
            )
        }
        Hdr::Pq => curve(&format!(
            "10000/{PEAK_NITS}*pow(max(pow(X,1/78.84375)-0.8359375,0)/(18.8515625-18.6875*pow(X,1/78.84375)),1/0.15930176)"
        )),
    };
    // Above the knee this is Reinhard's curve, which reaches 1 at the peak. The gamma is that of BT.1886.
    let peak = PEAK_NITS / PAPER_NITS;
    let (over, most_over) = (format!("(max(X*{peak:.4}-{KNEE},0)/(1-{KNEE}))"), (peak - KNEE) / (1.0 - KNEE));
    let squeezed = format!("(1-{KNEE})*{over}*(1+{over}/{:.4})/(1+{over})", most_over * most_over);
    let to_signal = curve(&format!("pow(min(X*{peak:.4},{KNEE})+{squeezed},1/2.4)"));
    format!(
        "scale={width}:{height}:in_color_matrix=bt2020,format=gbrp16le,{to_light},{GAMUT},{to_signal},\
         sidedata=mode=delete,setparams=color_primaries=bt709:color_trc=bt709"
    )
}

/// Applies a formula of `X` to each of red, green and blue. Both `X` and the result run from 0 to 1.
fn curve(formula: &str) -> String {
    let formula = format!("'maxval*min({},1)'", formula.replace('X', "(val/maxval)"));
    format!("lutrgb=r={formula}:g={formula}:b={formula}")
}
