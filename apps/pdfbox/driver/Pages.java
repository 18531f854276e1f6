import java.awt.*;
import java.awt.image.BufferedImage;
import java.io.File;
import javax.imageio.ImageIO;
import org.apache.pdfbox.Loader;
import org.apache.pdfbox.pdmodel.*;
import org.apache.pdfbox.pdmodel.font.PDType0Font;
import org.apache.pdfbox.pdmodel.graphics.image.JPEGFactory;
import org.apache.pdfbox.rendering.PDFRenderer;
import org.apache.pdfbox.text.PDFTextStripper;

public class Pages {
    static final String FONT = "/org/apache/pdfbox/resources/ttf/LiberationSans-Regular.ttf";

    public static void main(String[] args) throws Exception {
        var file = new File("pages.pdf");
        write(file);
        try (PDDocument document = Loader.loadPDF(file)) {
            System.out.print(new PDFTextStripper().getText(document));
            for (int page = 0; page < 3; page++) {
                ImageIO.write(new PDFRenderer(document).renderImageWithDPI(page, 96), "png", new File("out/" + page + ".png"));
            }
        }
    }

    static void write(File file) throws Exception {
        try (var document = new PDDocument()) {
            var font = PDType0Font.load(document, PDDocument.class.getResourceAsStream(FONT));
            var logo = JPEGFactory.createFromImage(document, logo());
            for (int number = 1; number <= 10; number++) {
                var page = new PDPage();
                document.addPage(page);
                try (var content = new PDPageContentStream(document, page)) {
                    content.drawImage(logo, 300, 600);
                    content.beginText();
                    content.setFont(font, 11);
                    content.newLineAtOffset(50, 740);
                    for (int line = 1; line <= 30; line++) {
                        content.showText("Página " + number + ", строка " + line + ": " + Math.sqrt(number * line));
                        content.newLineAtOffset(0, -20);
                    }
                    content.endText();
                }
            }
            document.save(file);
        }
    }

    static BufferedImage logo() throws Exception {
        var image = new BufferedImage(240, 120, BufferedImage.TYPE_INT_RGB);
        Graphics2D graphics = image.createGraphics();
        graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        graphics.setPaint(new GradientPaint(0, 0, Color.ORANGE, 240, 120, Color.BLUE));
        graphics.fillOval(5, 5, 230, 110);
        graphics.setColor(Color.WHITE);
        graphics.setFont(Font.createFont(Font.TRUETYPE_FONT, PDDocument.class.getResourceAsStream(FONT)).deriveFont(40f));
        graphics.drawString("Pages", 60, 75);
        return image;
    }
}
