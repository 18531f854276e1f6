// flags: -Djava.awt.headless=true
// modes: interpreted mixed (compiling all of Java 2D takes long and shows no more)

import java.awt.*;
import java.awt.color.ColorSpace;
import java.awt.font.TextLayout;
import java.awt.geom.*;
import java.awt.image.*;
import java.io.*;
import java.util.Arrays;
import javax.imageio.ImageIO;

/** Java 2D, fonts, colour management and image files give the same pixels, all through the JDK's C libraries. */
public class Drawing {
    static void show(String what, BufferedImage image) {
        int[] pixels = image.getRGB(0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth());
        System.out.println(what + " " + Arrays.hashCode(pixels) + " " + Arrays.stream(pixels).distinct().count());
    }

    public static void main(String[] args) throws Exception {
        var image = new BufferedImage(120, 60, BufferedImage.TYPE_INT_RGB);
        Graphics2D graphics = image.createGraphics();
        graphics.setPaint(new GradientPaint(0, 0, Color.WHITE, 120, 60, Color.CYAN));
        graphics.fillRect(0, 0, 120, 60);
        graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        graphics.setColor(new Color(200, 0, 0, 128));
        graphics.setStroke(new BasicStroke(3));
        graphics.draw(new Ellipse2D.Double(5, 5, 100, 45));
        show("shapes", image);

        graphics.setFont(new Font(Font.SANS_SERIF, Font.BOLD, 16));
        graphics.drawString("Grüße", 10, 25);
        new TextLayout("office سلام", graphics.getFont(), graphics.getFontRenderContext()).draw(graphics, 10, 45);
        System.out.println(graphics.getFontMetrics().stringWidth("Grüße"));
        show("text", image);

        show("scaled", new AffineTransformOp(AffineTransform.getScaleInstance(0.7, 0.7), AffineTransformOp.TYPE_BICUBIC).filter(image, null));
        show("grey", new ColorConvertOp(ColorSpace.getInstance(ColorSpace.CS_GRAY), null).filter(image, null));
        ImageIO.setUseCache(false);
        for (String format : new String[] {"png", "jpeg", "gif", "bmp"}) {
            var file = new ByteArrayOutputStream();
            ImageIO.write(image, format, file);
            show(format + " " + file.size(), ImageIO.read(new ByteArrayInputStream(file.toByteArray())));
        }
        try {
            new Frame();
        } catch (HeadlessException e) {
            System.out.println("no windows");
        }
    }
}
