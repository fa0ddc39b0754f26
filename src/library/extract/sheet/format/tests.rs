//! Tests of how Excel's format codes show numbers, dates and text.

use super::*;

fn shown(format: &NumberFormat, value: f64, epoch: Epoch) -> String {
    let (Shown::Figure(text) | Shown::Moment(text)) = format.number(value, epoch);
    text.trim().to_owned()
}

#[track_caller]
fn check(cases: &[(&str, f64, &str)]) {
    for (code, value, expected) in cases {
        assert_eq!(shown(&NumberFormat::new(164, Some(code)), *value, Epoch::Of1900), *expected, "{value} as {code}");
    }
}

#[test]
fn a_plain_number_keeps_its_digits_and_loses_its_noise() {
    check(&[
        ("General", 0.1 + 0.2, "0.3"),
        ("General", 100.1 - 100.0, "0.1"),
        ("General", 100_000.1 - 100_000.0, "0.1"),
        ("General", 1_000_000_000_000.01, "1000000000000.01"),
        ("General", 1.0 / 3.0, "0.333333333333333"),
        ("General", -0.00001, "-0.00001"),
        ("General", 1.5e-12, "1.5E-12"),
        ("General", 6_222_021_234_567_891.0, "6222021234567891"),
        ("General", 1.10101199003077e17, "1.10101199003077E+17"),
        ("@", 138_001_380_001.0, "138001380001"),
        ("G/通用格式\"元\"", -5.5, "-5.5元"),
    ]);
}

#[test]
fn digits_are_rounded_padded_and_grouped() {
    check(&[
        ("0.00", 1.005, "1.01"),
        ("0.00_ ", -0.004, "0.00"),
        ("#,##0.00", 999_999.995, "1,000,000.00"),
        ("000000", 123.0, "000123"),
        ("000-0000-0000", 13_800_138_000.0, "138-0013-8000"),
        ("\"No.\"0000", 7.0, "No.0007"),
        ("0.0%", 0.1235, "12.4%"),
        ("0.0\"%\"", 12.35, "12.4%"),
        ("#.##", 12.0, "12"),
        (".00", 12.5, "12.50"),
        ("[$€-407]#,##0.0#", -1234.5, "-€1,234.5"),
        ("0.00E+00", 999.995, "1.00E+03"),
        ("0.00E+00", -0.000_123_45, "-1.23E-04"),
        ("##0.0E+0", 12_345.0, "12.3E+3"),
        ("# ?/?", -1.75, "-1 3/4"),
        ("# ??/??", 0.3125, "5/16"),
        ("# ?/?", 1.99, "2"),
        ("?/10", 1.5, "15/10"),
    ]);
}

#[test]
fn ten_thousands_are_scaled() {
    let by_size = r#"[>=100000000]0\.00,,"亿";[>=10000]0\.0,"万";0"#;
    check(&[
        (r#"0!.0,"万""#, 123_456.0, "12.3万"),
        (r"0\.0,万", -123_456.0, "-12.3万"),
        (r#"0"."0,"万元""#, 500.0, "0.1万元"),
        (r#"0\.0000"万""#, 123_456.0, "12.3456万"),
        (r#"#,##0.0,,"M""#, 1_234_567_890.0, "1,234.6M"),
        (by_size, 256_000_000.0, "2.56亿"),
        (by_size, 25_600.0, "2.6万"),
        (by_size, -256.0, "-256"),
    ]);
}

#[test]
fn a_negative_number_always_has_a_mark() {
    let accounting = r#"_ "¥"* #,##0.00_ ;_ "¥"* \-#,##0.00_ ;_ "¥"* "-"??_ ;_ @_ "#;
    check(&[
        (r"#,##0_);[Red]\(#,##0\)", -1234.0, "(1,234)"),
        ("0.00;[Red]0.00", -5.0, "-5.00"),
        ("¥0;[Red]¥0", -5.0, "-¥5"),
        ("0%;[Red]0%;\"平\"", -0.05, "-5%"),
        ("▲0;▼0", -5.0, "▼5"),
        ("[Red][<=100]0;[Blue]0", -5.0, "-5"),
        ("[>=10000]0\\.0,万;General", -5.0, "-5"),
        (accounting, -5.0, "¥-5.00"),
        (accounting, 0.0, "¥-"),
        ("0;-0;;@", 0.0, ""),
    ]);
}

#[test]
fn times_and_durations_read_as_on_a_clock() {
    check(&[
        ("h:mm", 0.375, "9:00"),
        ("h:mm", 0.770_833_333_3, "18:30"),
        ("h:mm AM/PM", 0.5, "12:00 PM"),
        ("上午/下午h\"时\"mm\"分\"", 0.75, "下午6时00分"),
        ("[h]:mm", 1.5625, "37:30"),
        ("[h]:mm", -0.0625, "-1:30"),
        ("[mm]:ss", 0.0625, "90:00"),
        ("mm:ss.00", 61.257 / 86_400.0, "01:01.26"),
        ("YYYY-MM-DD HH:MM:SS", 46_089.999_999_9, "2026-03-09 00:00:00"),
    ]);
}

#[test]
fn dates_follow_their_code_and_epoch() {
    check(&[
        ("yyyy.mm.dd", 46_089.0, "2026.03.08"),
        ("dddd, mmm d, yy", 46_089.0, "Sunday, Mar 8, 26"),
        ("[$-804]m月d日 aaaa;@", 46_090.0, "3月9日 星期一"),
        (r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy", 46_089.0, "2026年3月8日"),
        ("yyyy/m/d", 59.0, "1900/2/28"),
        ("yyyy/m/d", 61.0, "1900/3/1"),
        ("[$-411]ggge年m月d日", 46_089.0, "2026-03-08"),
    ]);
    for (id, expected) in [(14, "2026-03-08"), (31, "2026年3月8日"), (32, "9时00分"), (57, "2026年3月"), (58, "3月8日")]
    {
        assert_eq!(shown(&NumberFormat::new(id, None), 46_089.375, Epoch::Of1900), expected);
        assert_eq!(shown(&NumberFormat::new(id, None), 44_627.375, Epoch::Of1904), expected);
    }
}

#[test]
fn chinese_numerals_are_spelled() {
    check(&[
        ("[DBNum1][$-804]General", 10_305.0, "一万零三百零五"),
        ("[DBNum2][$-804]General\"元整\"", 120_010.0, "壹拾贰万零壹拾元整"),
        ("[DBNum2]General", -1.05, "-壹.零伍"),
        ("[DBNum1][$-804]yyyy年m月d日", 46_376.0, "二〇二六年十二月二十日"),
    ]);
}

#[test]
fn what_cannot_be_shown_surely_is_given_as_stored() {
    check(&[
        ("yyyy-mm-dd", 20_260_308.0, "20260308"),
        ("yyyy-mm-dd", -1.0, "-1"),
        ("0.0 days", 1.25, "1.25"),
        ("0.0\"open", 1.25, "1.25"),
        ("[=1]\"男\";[=0]\"女\"", 2.0, "2"),
        ("# ?????/?????", 0.5, "0.5"),
        ("", 1.25, "1.25"),
        ("0.00", f64::NAN, "#NUM!"),
    ]);
}

#[test]
fn a_text_section_adds_its_words() {
    assert_eq!(NumberFormat::new(164, Some("@\"省\"")).text("山西".into()), "山西省");
    assert_eq!(NumberFormat::new(164, Some("0.00")).text("山西".into()), "山西");
}

#[test]
fn no_code_panics() {
    let pieces: Vec<&str> =
        "0 # ? . , % / E+ e 8 @ ; \" \\ ! _ [h] [<0] [DBNum2] y m mmm d h s aaa AM/PM General 万".split(' ').collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let code: String = (0..random.usize(1..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for value in [0.0, -0.5, 46_089.7, 2_958_465.999_999_9, 1e300, -1e-300] {
            assert!(shown(&NumberFormat::new(164, Some(&code)), value, Epoch::Of1904).len() < 4000, "{code}");
        }
    }
}
